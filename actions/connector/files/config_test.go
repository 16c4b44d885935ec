package files_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/files"
	"github.com/assent/assent/approval"
)

func TestUnsafeFoldersAreConfigMistakes(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/sub/", "data/inner/", "elsewhere/", "file", "trash/inner/",
		"to-config -> .", "to-root -> root", "to-data -> data/inner", "root/out -> ../elsewhere", "dangling -> root/later")
	for _, c := range []struct{ root, trash, data, want string }{
		{"", "", "data", "root: name the folder"},
		{"missing", "", "data", "root: " + h.path("missing") + " does not exist"},
		{"file", "", "data", "is not a folder"},
		{".", "", "data", "holds the config file"},
		{"..", "", "data", "holds the config file"},
		{"to-config", "", "data", "holds the config file"},
		{"data", "", "data", "overlaps the data folder"},
		{"data/inner", "", "data", "overlaps the data folder"},
		{"to-data", "", "data", "overlaps the data folder"},
		{"root", "", "root/not/yet", "overlaps the data folder"},
		{"root", "", "to-root/not-yet", "overlaps the data folder"},
		{"root", "", "root/out", "overlaps the data folder"},
		{"root", "", "dangling", "leads to no folder"},
		{"root", "root", "data", "trash: " + h.path("root") + " overlaps the root"},
		{"root", "root/.trash", "data", "overlaps the root"},
		{"root", "to-root/sub/trash", "data", "overlaps the root"},
		{"trash/inner", "trash", "data", "overlaps the root"},
		{"root", "dangling", "data", "leads to no folder"},
		{"root", "file", "data", "is not a folder"},
	} {
		_, err := h.open(files.Config{Root: c.root, Trash: c.trash}, c.data)
		if _, ok := errors.AsType[*actions.Mistake](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestRootMayNotHoldWhatTheConfigLinksTo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tree    []string
		refused bool
	}{
		{[]string{"assent.yaml -> root/sub/real"}, true},
		{[]string{"assent.yaml -> etc/hop", "etc/hop -> ../root/sub/real"}, true},
		{[]string{"assent.yaml -> root/hop", "root/hop -> ../etc/real"}, true},
		{[]string{"assent.yaml -> root/out/real", "root/out -> ../etc"}, true},
		{[]string{"assent.yaml -> in/../sub/real", "in -> root/sub"}, true},
		{[]string{"assent.yaml -> etc/real"}, false},
	} {
		h := newHarness(t, "", "root/sub/real", "etc/real")
		h.createTree(c.tree...)
		_, err := h.open(files.Config{Root: "root"}, "data")
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "holds the config file") {
			t.Errorf("%q: got %v", c.tree, err)
		}
	}
}

func TestAnotherRootOrTrashMakesThePlanStale(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "trash", "root/a", "alias -> root", "other/a")
	plan := h.plan("a")
	h.equal(h.path("root")+" (trash: "+h.path("trash")+")", plan.Steps[0].Destination)
	for cfg, want := range map[files.Config]approval.Code{
		{Root: "alias", Trash: h.path("trash")}: "",
		{Root: "other", Trash: "trash"}:         approval.CodeStale,
		{Root: "root", Trash: "data/trash"}:     approval.CodeStale,
		{Root: "root"}:                          approval.CodeStale,
	} {
		catalog, err := h.open(cfg, "data")
		h.must(err)
		h.equal(want, approval.CodeOf(catalog.Check(t.Context(), plan, 0)))
	}
}
