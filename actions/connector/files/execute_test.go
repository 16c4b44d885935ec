package files_test

import (
	"context"
	"os"
	"strconv"
	"testing"

	"github.com/assent/assent/approval"
)

// inBothModes runs a test without a trash and with one.
func inBothModes(t *testing.T, tree []string, test func(*harness)) {
	for name, trash := range map[string]string{"permanent": "", "trash": "trash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newHarness(t, trash, tree...))
		})
	}
}

func TestLinksGoAndTheirTargetsStay(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"outside/secret=1", "root/keep/k", "root/d/in -> ../keep", "root/out -> ../outside", "root/loop -> loop"}, func(h *harness) {
		h.confirm(h.plan("d", "out/", "loop"))
		h.wantTree("root", "keep/", "keep/k")
		h.wantTree("outside", "secret=1")
	})
}

func TestHardLinksInOneRequestAllGo(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"root/a=1"}, func(h *harness) {
		for _, name := range []string{"root/b", "root/c", "root/keep"} {
			h.must(os.Link(h.path("root/a"), h.path(name)))
		}
		h.confirm(h.plan("a", "b", "c"))
		h.wantTree("root", "keep=1")
	})
}

func TestFileThatAppearsMeanwhileSurvives(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"root/d/a=1", "root/d/b=2"}, func(h *harness) {
		_, err := h.execute(h.onceGone("root/d/a", func() error { h.createTree("root/d/new=3"); return nil }), h.plan("d"))
		h.wantError(err, approval.CodePartial, "after 2 files of the planned 2 files and 1 folder")
		h.wantTree("root", "d/", "d/new=3")
	})
}

func TestFileRewrittenMeanwhileSurvives(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"root/a=1", "root/b=2"}, func(h *harness) {
		_, err := h.execute(h.onceGone("root/a", func() error { h.createTree("root/b=3"); return nil }), h.plan("a", "b"))
		h.wantError(err, approval.CodePartial, `"b" could not be deleted: it was changed`)
		h.wantTree("root", "b=3")
	})
}

func TestDeadlineIsFailedOnlyBeforeTheFirstRemoval(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/a=12", "root/b")
	plan := h.plan("a", "b")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := h.execute(ended, plan)
	h.wantError(err, approval.CodeFailed, "canceled")

	result, err := h.execute(h.onceGone("root/a", func() error { return context.DeadlineExceeded }), plan)
	h.wantError(err, approval.CodePartial, "after 1 file of the planned 2 files")
	h.equal(`{"bytes":2,"files":1,"folders":0,"paths_left":["b"]}`, result)
	h.wantError(err, approval.CodePartial, "name only the result's paths_left")
	h.wantTree("root", "b")
}

func TestPlanAfterAPartialDeleteCoversOnlyTheRest(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/d/a=12", "root/d/b=3")
	_, err := h.execute(h.onceGone("root/d/a", func() error { return context.DeadlineExceeded }), h.plan("d"))
	h.equal(approval.Errorf(approval.CodePartial, `"d/b" could not be deleted: context deadline exceeded. The delete stopped there, after 1 file of the planned 2 files and 1 folder.`), err)
	h.equal(`{"bytes":1,"files":1,"folders":1}`, h.confirm(h.plan("d")))
	h.wantTree("root")
}

func TestTrashKeepsTheTree(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "not/yet", "root/p/d/a=12", "root/p/d/empty/", "root/p/d/l -> a", "root/p/keep", "root/top=3")
	result := h.confirm(h.plan("p/d", "top"))
	h.equal(`{"bytes":3,"files":3,"folders":2,"trash":`+strconv.Quote(h.path("not/yet/"+key))+`}`, result)
	h.wantTree("root", "p/", "p/keep")
	h.wantTree("not/yet/"+key, "p/", "p/d/", "p/d/a=12", "p/d/empty/", "p/d/l -> a", "top=3")
}

func TestTrashNeverOverwrites(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "trash", "root/a=new", "trash/"+key+"/a=old")
	_, err := h.execute(t.Context(), h.plan("a"))
	h.wantError(err, approval.CodeFailed, "cannot be made")
	h.wantTree("root", "a=new")
	h.wantTree("trash/"+key, "a=old")
}

func TestTrashReplacedByALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "trash", "root/a", "root/d/")
	plan := h.plan("a")
	h.createTree("trash -> root/d")
	_, err := h.execute(t.Context(), plan)
	h.wantError(err, approval.CodeFailed, "replaced by a link")
	h.wantTree("root", "a", "d/")
}
