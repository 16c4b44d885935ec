// Dist builds the release archives into dist/, for make dist. It is written in Go so that it needs
// no tar or zip, and gives the same bytes for the same commit and Go version on any machine.
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const distDir = "dist"

func main() {
	version := flag.String("version", "", "the version, if not the one that Go takes from git")
	flag.Parse()
	log.SetFlags(0)
	if err := release(*version, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

var validVersion = regexp.MustCompile(`^[\w.+-]*$`)

// release builds an archive for each target, and their checksums. It replaces the folder, so that its
// checksums are of all that is in it.
func release(version string, targets []string) error {
	if !validVersion.MatchString(version) {
		return fmt.Errorf("the version %q cannot be part of a file's name; write it as v1.2.3", version)
	}
	if err := os.RemoveAll(distDir); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		name, data, err := build(version, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(distDir, name), data, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		log.Printf("%s/%s", distDir, name)
	}
	return os.WriteFile(filepath.Join(distDir, "SHA256SUMS"), sums, 0o644)
}

func build(version, target string) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(target, "/")
	program, ending, pack := "assent", ".tar.gz", packTar
	if system == "windows" {
		program, ending, pack = "assent.exe", ".zip", packZip
	}
	path := filepath.Join(distDir, program)
	defer os.Remove(path)
	cmd := exec.Command("go", "build", "-trimpath", fmt.Sprint("-buildvcs=", version == ""), "-ldflags=-s -w -X main.release="+version, "-o", path, "./cmd/assent")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return "", nil, err
	}
	if version == "" {
		info, err := buildinfo.ReadFile(path)
		if err != nil {
			return "", nil, err
		}
		version = info.Main.Version
		if !strings.HasPrefix(version, "v") {
			return "", nil, errors.New("git gives no version here; name one, as in make dist VERSION=v1.2.3")
		}
	}
	name = strings.Join([]string{"assent", version, system, arch}, "_")
	files, err := readFiles(name, path)
	if err != nil {
		return "", nil, err
	}
	archive, err = pack(files)
	return name + ending, archive, err
}
