package verify_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/approval/verify"
)

func FuzzOnlyTheTrueLogVerifiesUnderItsKey(f *testing.F) {
	fixture := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("../../cmd/assent/testdata/stores/format-3", name))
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
