package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/approval/verify"
)

func FuzzAConfigMeansTheSameFromWindowsOrNamesItsMistake(f *testing.F) {
	f.Add(cleanConfig)
	f.Add(starterConfig)
	f.Add("x-a: &a {type: files, root: !b 0123}\nconnectors:\n  c: {<<: [*a]}\nlimits: ${D}\n")
	path := filepath.Join(f.TempDir(), "assent.yaml")
	read := func(t *testing.T, text string) (meaning string, err error) {
		check(t, os.WriteFile(path, []byte(text), 0o600))
		c, err := loadConfig(configPath(path))
		if err != nil {
			return "", err
		}
		for name, node := range c.Connectors {
			c.doc.decodeConnector(node, keyPath{"connectors", name})
		}
		return fmt.Sprint(c.URL, c.Listen, c.Data, c.Limits, c.Expiry, c.People, c.Agents), c.doc.err()
	}
	windows := regexp.MustCompile("\r|\ufeff|\x00")
	f.Fuzz(func(t *testing.T, text string) {
		want, err := read(t, text)
		if err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Fatalf("the mistake does not name the file: %v", err)
		} else if err != nil || windows.MatchString(text) {
			return
		}
		if got, err := read(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")); got != want || err != nil {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	})
}

func FuzzOnlyTheTrueStoryVerifiesUnderItsKey(f *testing.F) {
	fixture := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("testdata", "stores", "format-3", name))
		if err != nil {
			f.Fatal(err)
		}
		return data
	}
	o, stories := verify.Options{Key: strings.TrimSpace(string(fixture("key")))}, map[string]bool{}
	story := func(file []byte) (verify.Report, error) { return verify.File(bytes.NewReader(file), o) }
	for _, name := range []string{"log.jsonl", "receipt.jsonl"} {
		report, err := story(fixture(name))
		if err != nil {
			f.Fatal(err)
		}
		stories[fmt.Sprint(report)] = true
		f.Add(fixture(name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if report, err := story(file); err == nil && !stories[fmt.Sprint(report)] {
			t.Fatalf("this verifies: %+v", report)
		}
	})
}
