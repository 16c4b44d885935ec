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
	s := newSite(t, "", tree...)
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
		s.equal("Permanently delete "+want, s.plan(strings.Fields(paths)...).Summary)
	}
	s.equal("Move report.csv (1.2 kB) to the trash", newSite(t, "trash", tree...).plan("report.csv").Summary)
}

func TestPlanListsEachEntryOnceAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, "trash", "root/d/a=12", "root/d/e/\u202eb", "root/d/l -> ../keep", "root/keep/k")
	plan := s.plan("d/e", "d/", "./d/a", "d", "d//a")
	s.equal([]approval.Block{{Kind: approval.ListBlock, Label: "3 files and 2 folders", Items: []approval.Item{
		{Label: "d/", Value: "folder"},
		{Label: "d/a", Value: "2 B"},
		{Label: "d/e/", Value: "folder"},
		{Label: "d/e/\u202eb", Value: "0 B"},
		{Label: "d/l", Value: "link to ../keep (only the link is deleted)"},
	}}}, plan.Steps[0].Blocks)
	s.equal([]string{"disk:d", "disk:d/a", "disk:d/e"}, plan.Targets)
	s.must(s.catalog.Check(t.Context(), plan, 0))
	s.wantTree(".", "root/", "root/d/", "root/d/a=12", "root/d/e/", "root/d/e/\u202eb", "root/d/l -> ../keep", "root/keep/", "root/keep/k")
}

func TestNoPathLeavesTheRootOrHidesItsFile(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "outside/secret", "root/d/a", "root/out -> ../outside", "root/in -> d")
	for path, want := range map[string]string{
		"../outside/secret":      "not a plain path",
		"d/../../outside/secret": "not a plain path",
		"d/../d/a":               "not a plain path",
		s.at("outside/secret"):   "not a plain path",
		s.at("root/d/a"):         "not a plain path",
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
		_, err := s.try(true, "d", path)
		s.wantError(err, approval.CodeInvalidInput, want)
	}
}

func TestFolderWithContentNeedsRecursive(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "root/full/a", "root/empty/")
	_, err := s.try(false, "full")
	s.wantError(err, approval.CodeInvalidInput, "Set recursive to true")
	plan, err := s.try(false, "empty")
	s.must(err)
	s.confirm(plan)
	s.wantTree("root", "full/", "full/a")
}

func TestFileLimitIsExact(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "root/d/", "root/extra")
	for i := range 10_000 {
		s.must(os.WriteFile(s.at(fmt.Sprint("root/d/", i)), nil, 0o644))
	}
	_, err := s.try(true, "d", "extra")
	s.wantError(err, approval.CodeLimitExceeded, "10000 files")
	s.equal(`{"bytes":0,"files":10000,"folders":1}`, s.confirm(s.plan("d")))
	s.wantTree("root", "extra")
}

func TestFolderLimitIsExact(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "root/d/", "root/extra/")
	for i := range 9_999 {
		s.must(os.Mkdir(s.at(fmt.Sprint("root/d/", i)), 0o755))
	}
	s.equal("Permanently delete 10,000 folders in d", s.plan("d").Summary)
	_, err := s.try(true, "d", "extra")
	s.wantError(err, approval.CodeLimitExceeded, "10000 folders")
}

func TestDepthLimitIsExact(t *testing.T) {
	t.Parallel()
	deepest := "root/" + strings.Repeat("d/", 64)
	s := newSite(t, "", deepest)
	s.plan("d")
	s.make(deepest + "a")
	_, err := s.try(true, "d")
	s.wantError(err, approval.CodeLimitExceeded, "64 levels")
}

func TestAnyChangeIsStaleAndNothingGoes(t *testing.T) {
	t.Parallel()
	keepingTime := func(s *site, change func()) {
		info, err := os.Stat(s.at("root/d/b"))
		s.must(err)
		change()
		s.must(os.Chtimes(s.at("root/d/b"), info.ModTime(), info.ModTime()))
	}
	for name, c := range map[string]struct {
		change func(*site)
		want   string
	}{
		"grown": {func(s *site) { s.make("root/d/b=longer") }, `"d/b" was changed`},
		"rewritten with its size and time": {func(s *site) {
			keepingTime(s, func() { s.make("root/d/b=new") })
		}, `"d/b" was changed`},
		"swapped by rename": {func(s *site) {
			keepingTime(s, func() { s.must(os.Rename(s.at("root/twin/f"), s.at("root/d/b"))) })
		}, `"d/b" was changed`},
		"added":         {func(s *site) { s.make("root/d/empty/new") }, `"d/empty/new" was added`},
		"removed":       {func(s *site) { s.must(os.Remove(s.at("root/d/b"))) }, `"d/b" was removed`},
		"named removed": {func(s *site) { s.must(os.Remove(s.at("root/p/f"))) }, `"p/f" does not exist`},
		"replaced by a link": {func(s *site) {
			s.must(os.Remove(s.at("root/d/b")))
			s.make("root/d/b -> ../twin/f")
		}, `"d/b" was replaced by a link`},
		"parent replaced by a link": {func(s *site) {
			s.must(os.Rename(s.at("root/p"), s.at("root/moved")))
			s.make("root/p -> moved")
		}, `"p/f" passes through`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "", "root/a", "root/d/b=old", "root/d/empty/", "root/p/f", "root/twin/f=new")
			plan := s.plan("a", "d", "p/f")
			c.change(s)
			s.wantError(s.catalog.Check(t.Context(), plan, 0), approval.CodeStale, c.want)
			_, err := s.execute(t.Context(), plan)
			s.wantError(err, approval.CodeFailed, c.want)
			_, err = os.Stat(s.at("root/a"))
			s.must(err)
		})
	}
}

func TestReadsAndNeighboursAreNoChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "root/d/a=1")
	plan := s.plan("d")
	s.make("root/neighbour", "root/d/passing")
	s.must(os.Remove(s.at("root/d/passing")))
	s.wantTree("root/d", "a=1")
	s.confirm(plan)
	s.wantTree("root", "neighbour")
}

func TestRootReplacedByALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "outside/secret")
	s.must(os.Remove(s.at("root")))
	s.make("root -> outside")
	_, err := s.try(true, "secret")
	s.wantError(err, approval.CodeUnavailable, "replaced by a link")
}
