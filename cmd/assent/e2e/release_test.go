//go:build outside

package e2e

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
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
	shell(t, ProjectPath("."), `git clone -q . "$1"`, dir)
	return dir
}

func TestTheReleaseArchiveDoesTheMainJob(t *testing.T) {
	s, clone, elsewhere := Install(t), freshClone(t), t.TempDir()
	shell(t, clone, `git tag v0.99.1; make dist TARGETS="linux/$1"; mv dist/* "$2"`, runtime.GOARCH, elsewhere)
	Check(t, os.RemoveAll(clone))
	name := "assent_v0.99.1_linux_" + runtime.GOARCH
	Equal(t, "checksums", shell(t, elsewhere, `sha256sum -c SHA256SUMS; tar xzf *.tar.gz`), name+".tar.gz: OK\n")
	shell(t, filepath.Join(elsewhere, name), `ls README.md docs/operations.md docs/deploy/assent.service`)

	s.Program = filepath.Join(elsewhere, name, "assent")
	program, err := elf.Open(s.Program)
	Check(t, err)
	defer program.Close()
	Equal(t, "it needs a dynamic linker", slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), false)
	Equal(t, "version", s.Succeeds("version"), "assent v0.99.1\n")
	doTheMainJob(s, newBrowser(t))
	Contains(t, s.Log.String(), "version=v0.99.1")
}

func TestGoInstallFromAFreshCloneDoesTheMainJob(t *testing.T) {
	s, clone, bin := Install(t), freshClone(t), t.TempDir()
	shell(t, clone, `CGO_ENABLED=0 GOBIN="$1" go install ./cmd/assent`, bin)
	Check(t, os.RemoveAll(clone))

	s.Program = filepath.Join(bin, "assent")
	doTheMainJob(s, newBrowser(t))
}
