package casefile_test

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assent/assent/cmd/assent/internal/casefile"
)

var update = flag.Bool("update", false, "rewrite testdata/failing.txt")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachExampleConfigPassesItsCases(t *testing.T) {
	t.Parallel()
	all, _ := filepath.Glob("../../../../docs/examples/*.yaml")
	if len(all) == 0 {
		t.Fatal("found no examples")
	}
	for _, name := range all {
		if strings.HasSuffix(name, ".test.yaml") {
			continue
		}
		var out strings.Builder
		err := casefile.Run(t.Context(), &out, strings.TrimSuffix(name, ".yaml")+".test.yaml", "")
		if err != nil || !strings.HasSuffix(out.String(), filepath.Base(name)+"\n") {
			t.Errorf("%s: %v\n%s", name, err, out.String())
		}
	}
}

// run runs cases against testdata/assent.yaml with some changes, in a folder of their own. It returns all that is printed.
func run(t *testing.T, cases string, changes ...string) (string, error) {
	t.Helper()
	config, err := os.ReadFile("testdata/assent.yaml")
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "assent.yaml"), []byte(strings.NewReplacer(changes...).Replace(string(config))), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "cases.yaml"), []byte(cases), 0o600))
	var out strings.Builder
	err = casefile.Run(t.Context(), &out, filepath.Join(dir, "cases.yaml"), filepath.Join(dir, "assent.yaml"))
	if err != nil {
		out.WriteString(err.Error() + "\n")
	}
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("the folder now has %v", left)
	}
	return strings.ReplaceAll(out.String(), dir+string(filepath.Separator), ""), err
}

func TestCasesRunWithNoSecretProgramFolderOrCall(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer api.Close()
	cases, err := os.ReadFile("testdata/passing.yaml")
	must(t, err)
	for _, text := range []string{string(cases), "\ufeff" + strings.ReplaceAll(string(cases), "\n", "\r\n")} {
		out, err := run(t, text, "${SHOP_URL}", api.URL, "${WIKI_URL}", api.URL)
		if err != nil || strings.Count(out, "ok  ") != strings.Count(text, "- name:") || calls.Load() != 0 {
			t.Errorf("after %d calls:\n%s", calls.Load(), out)
		}
	}
}

func TestFailuresShowGotAndWantWithTheirLines(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadFile("testdata/failing.yaml")
	must(t, err)
	got, failure := run(t, string(cases))
	if *update {
		must(t, os.WriteFile("testdata/failing.txt", []byte(got), 0o644))
	}
	want, err := os.ReadFile("testdata/failing.txt")
	must(t, err)
	if diff := udiff.Unified("want", "got", string(want), got); diff != "" || failure == nil {
		t.Errorf("error %v, and the output:\n%s", failure, diff)
	}
}

func TestACaseThatCouldPassByAccidentIsAMistake(t *testing.T) {
	t.Parallel()
	const refund = "cases:\n- action: refund\n  agent: bot\n"
	for cases, want := range map[string]string{
		"cases: []":                                     "cases.yaml:1: cases: there is nothing to test",
		refund:                                          "cases.yaml:2: cases.1.expect: say what to expect",
		refund + "  expect: {headline: x}":              "cases.yaml:4: cases.1.expect.headline: unknown key",
		refund + "  expect: {code: refused}":            "give some words of the message",
		refund + "  expect: {code: denied}":             "give one of [refused",
		refund + "  expect: {refused: x, approvals: 1}": "either refused or becomes a request",
		refund + "  expect: {approvals: 1}\n  lookups: {ordr: {}}":              "cases.yaml:5: cases.1.lookups.ordr: refund has no such lookup; it has: note, order",
		refund + "  expect: {approvals: 1}\n  user: a@example.com":              "its user is its acts_for",
		refund + "  expect: {approvals: 1}\n  groups: [finance]":                "no provider can add",
		refund + "  expect: {approvals: 1}\ntools: {shop.x: {}}":                "one of the config's mcp connectors",
		"cases: [{action: refnd, agent: bot, expect: {code: forbidden}}]":       "name one of the config's actions",
		"cases: [{action: refund, expect: {code: forbidden}}]":                  "name one of the config's agents: bot, chat",
		"cases: [{action: refund, agent: chat, expect: {code: invalid_input}}]": "give the address of its user",
	} {
		if out, err := run(t, cases); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s\ngot %s\nwant %s", cases, out, want)
		}
	}
}

func TestTheConfigDecidesTheOutcome(t *testing.T) {
	t.Setenv("OWNER", "ana@example.com")
	const cases = "cases: [{action: deploy, agent: bot, args: {args: [web]}, expect: {approvers: [lee@example.com, raj@example.com]}}]"
	for _, c := range []struct{ env, old, new, want string }{
		{"", "acts_for: Ana@example.com", "acts_for: ${OWNER}", "give such a variable under env"},
		{"env: {OWNER: ana@example.com}\n", "acts_for: Ana@example.com", "acts_for: ${OWNER}", "1 case passed"},
		{"", "acts_for: Ana@example.com", "acts_for: ${file:cases.yaml}", "is not read by this command"},
		{"", "egress: true # the program", "", "its connector program is off"},
		{"", "decimal(args.amount) > 5000", "decimal(args.amuont) > 5000", "actions.refund.rules.1.if: in decimal"},
	} {
		if out, _ := run(t, c.env+cases, c.old, c.new); !strings.Contains(out, c.want) {
			t.Errorf("with %q: got %s\nwant %s", c.new, out, c.want)
		}
	}
}
