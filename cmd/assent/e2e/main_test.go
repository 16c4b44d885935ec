package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// race is whether these tests, and so the binary, have the race detector.
var race bool

// stopChromium ends the browser, if a test has started it.
var stopChromium = func() {}

// TestMain builds the binary.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "assent")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "assent")
	info, _ := debug.ReadBuildInfo()
	race = slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", Binary, "..").CombinedOutput(); err != nil {
		panic(string(out))
	}
	m.Run()
	stopChromium()
}
