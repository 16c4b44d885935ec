//go:build outside

package main

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// shell runs a script that must succeed, in a folder, and returns what it printed.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// freshClone has only what is committed.
func freshClone(t *testing.T) string {
	dir := t.TempDir()
	shell(t, ".", `git clone -q ../.. "$1"`, dir)
	return dir
}

func TestTheReleaseArchiveDoesTheMainJob(t *testing.T) {
	s, clone, elsewhere := install(t), freshClone(t), t.TempDir()
	shell(t, clone, `git tag v0.99.1; make dist TARGETS="linux/$1"; mv dist/* "$2"`, runtime.GOARCH, elsewhere)
	check(t, os.RemoveAll(clone))
	name := "assent_v0.99.1_linux_" + runtime.GOARCH
	equal(t, "checksums", shell(t, elsewhere, `sha256sum -c SHA256SUMS; tar xzf *.tar.gz`), name+".tar.gz: OK\n")
	shell(t, filepath.Join(elsewhere, name), `ls README.md docs/operations.md docs/deploy/assent.service`)

	s.program = filepath.Join(elsewhere, name, "assent")
	program, err := elf.Open(s.program)
	check(t, err)
	defer program.Close()
	equal(t, "it needs a dynamic linker", slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), false)
	equal(t, "version", s.succeeds("version"), "assent v0.99.1\n")
	s.doTheMainJob(newBrowser(t))
	contains(t, s.log.String(), "version=v0.99.1")
}

func TestGoInstallFromAFreshCloneDoesTheMainJob(t *testing.T) {
	s, clone, bin := install(t), freshClone(t), t.TempDir()
	shell(t, clone, `CGO_ENABLED=0 GOBIN="$1" go install ./cmd/assent`, bin)
	check(t, os.RemoveAll(clone))

	s.program = filepath.Join(bin, "assent")
	s.doTheMainJob(newBrowser(t))
}
