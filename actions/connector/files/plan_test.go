package files_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
)

func TestSummarySaysWhatGoes(t *testing.T) {
	t.Parallel()
	tree := []string{
		"root/report.csv=" + strings.Repeat("x", 1200), "root/logs/a=12", "root/logs/old/b=345", "root/logs2/c",
		"root/empty/inner/", "root/link -> report.csv", "root/a\u202eb\u200b",
	}
	h := newHarness(t, "", tree...)
	for paths, want := range map[string]string{
		"report.csv":        "report.csv (1.2 kB)",
		"logs":              "2 files (5 B) in logs",
		"logs/a logs/old/b": "2 files (5 B) in logs",
		"logs/old":          "1 file (3 B) in logs/old",
		"logs logs2":        "3 files (5 B)",
		"empty/inner":       "the empty folder empty/inner",
		"empty":             "2 folders in empty",
		"link":              "the link link",
		"a\u202eb\u200b":    "a\u202eb\u200b (0 B)",
	} {
		h.equal("Permanently delete "+want, h.plan(strings.Fields(paths)...).Summary)
	}
	h.equal("Move report.csv (1.2 kB) to the trash", newHarness(t, "trash", tree...).plan("report.csv").Summary)
}

func TestPlanListsEachEntryOnceAndChangesNothing(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "trash", "root/d/a=12", "root/d/e/\u202eb", "root/d/l -> ../keep", "root/keep/k")
	plan := h.plan("d/e", "d/", "./d/a", "d", "d//a")
	h.equal([]approval.Block{{Kind: approval.ListBlock, Label: "3 files and 2 folders", Items: []approval.Item{
		{Label: "d/", Value: "folder"},
		{Label: "d/a", Value: "2 B"},
		{Label: "d/e/", Value: "folder"},
		{Label: "d/e/\u202eb", Value: "0 B"},
		{Label: "d/l", Value: "link to ../keep (only the link is deleted)"},
	}}}, plan.Steps[0].Blocks)
	h.equal([]string{"disk:d", "disk:d/a", "disk:d/e"}, plan.Targets)
	h.must(h.catalog.Check(t.Context(), plan, 0))
	h.wantTree(".", "root/", "root/d/", "root/d/a=12", "root/d/e/", "root/d/e/\u202eb", "root/d/l -> ../keep", "root/keep/", "root/keep/k")
}

func TestNoPathLeavesTheRootOrHidesItsFile(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "outside/secret", "root/d/a", "root/out -> ../outside", "root/in -> d")
	for path, want := range map[string]string{
		"../outside/secret":      "not a plain path",
		"d/../../outside/secret": "not a plain path",
		"d/../d/a":               "not a plain path",
		h.path("outside/secret"): "not a plain path",
		h.path("root/d/a"):       "not a plain path",
		"d/a\x00":                "not a plain path",
		".":                      "root folder itself",
		"./":                     "root folder itself",
		"":                       "minLength",
		"out/secret":             `symbolic link "out"`,
		"in/a":                   `symbolic link "in"`,
		"d/missing":              `"d/missing" does not exist`,
		"d/*":                    "does not exist",
		"d/a/b":                  `"d/a" is not a folder`,
	} {
		_, err := h.tryPlan(true, "d", path)
		h.wantError(err, approval.CodeInvalidInput, want)
	}
}

func TestFolderWithContentNeedsRecursive(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/full/a", "root/empty/")
	_, err := h.tryPlan(false, "full")
	h.wantError(err, approval.CodeInvalidInput, "Set recursive to true")
	plan, err := h.tryPlan(false, "empty")
	h.must(err)
	h.confirm(plan)
	h.wantTree("root", "full/", "full/a")
}

func TestFileLimitIsExact(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/d/", "root/extra")
	for i := range 10_000 {
		h.must(os.WriteFile(h.path(fmt.Sprint("root/d/", i)), nil, 0o644))
	}
	_, err := h.tryPlan(true, "d", "extra")
	h.wantError(err, approval.CodeLimitExceeded, "10000 files")
	h.equal(`{"bytes":0,"files":10000,"folders":1}`, h.confirm(h.plan("d")))
	h.wantTree("root", "extra")
}

func TestFolderLimitIsExact(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/d/", "root/extra/")
	for i := range 9_999 {
		h.must(os.Mkdir(h.path(fmt.Sprint("root/d/", i)), 0o755))
	}
	h.equal("Permanently delete 10,000 folders in d", h.plan("d").Summary)
	_, err := h.tryPlan(true, "d", "extra")
	h.wantError(err, approval.CodeLimitExceeded, "10000 folders")
}

func TestDepthLimitIsExact(t *testing.T) {
	t.Parallel()
	deepest := "root/" + strings.Repeat("d/", 64)
	h := newHarness(t, "", deepest)
	h.plan("d")
	h.createTree(deepest + "a")
	_, err := h.tryPlan(true, "d")
	h.wantError(err, approval.CodeLimitExceeded, "64 levels")
}

func TestAnyChangeIsStaleAndNothingGoes(t *testing.T) {
	t.Parallel()
	keepingTime := func(h *harness, change func()) {
		info, err := os.Stat(h.path("root/d/b"))
		h.must(err)
		change()
		h.must(os.Chtimes(h.path("root/d/b"), info.ModTime(), info.ModTime()))
	}
	for name, c := range map[string]struct {
		change func(*harness)
		want   string
	}{
		"grown": {func(h *harness) { h.createTree("root/d/b=longer") }, `"d/b" was changed`},
		"rewritten with its size and time": {func(h *harness) {
			keepingTime(h, func() { h.createTree("root/d/b=new") })
		}, `"d/b" was changed`},
		"swapped by rename": {func(h *harness) {
			keepingTime(h, func() { h.must(os.Rename(h.path("root/twin/f"), h.path("root/d/b"))) })
		}, `"d/b" was changed`},
		"added":         {func(h *harness) { h.createTree("root/d/empty/new") }, `"d/empty/new" was added`},
		"removed":       {func(h *harness) { h.must(os.Remove(h.path("root/d/b"))) }, `"d/b" was removed`},
		"named removed": {func(h *harness) { h.must(os.Remove(h.path("root/p/f"))) }, `"p/f" does not exist`},
		"replaced by a link": {func(h *harness) {
			h.must(os.Remove(h.path("root/d/b")))
			h.createTree("root/d/b -> ../twin/f")
		}, `"d/b" was replaced by a link`},
		"parent replaced by a link": {func(h *harness) {
			h.must(os.Rename(h.path("root/p"), h.path("root/moved")))
			h.createTree("root/p -> moved")
		}, `"p/f" passes through`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t, "", "root/a", "root/d/b=old", "root/d/empty/", "root/p/f", "root/twin/f=new")
			plan := h.plan("a", "d", "p/f")
			c.change(h)
			h.wantError(h.catalog.Check(t.Context(), plan, 0), approval.CodeStale, c.want)
			_, err := h.execute(t.Context(), plan)
			h.wantError(err, approval.CodeFailed, c.want)
			_, err = os.Stat(h.path("root/a"))
			h.must(err)
		})
	}
}

func TestReadsAndNeighboursAreNoChange(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/d/a=1")
	plan := h.plan("d")
	h.createTree("root/neighbour", "root/d/passing")
	h.must(os.Remove(h.path("root/d/passing")))
	h.wantTree("root/d", "a=1")
	h.confirm(plan)
	h.wantTree("root", "neighbour")
}

func TestRootReplacedByALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "outside/secret")
	h.must(os.Remove(h.path("root")))
	h.createTree("root -> outside")
	_, err := h.tryPlan(true, "secret")
	h.wantError(err, approval.CodeUnavailable, "replaced by a link")
}
