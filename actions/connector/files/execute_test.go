package files_test

import (
	"context"
	"os"
	"strconv"
	"testing"

	"github.com/assent/assent/approval"
)

// inBothModes runs a test without a trash and with one.
func inBothModes(t *testing.T, tree []string, test func(*site)) {
	for name, trash := range map[string]string{"permanent": "", "trash": "trash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, trash, tree...))
		})
	}
}

func TestLinksGoAndTheirTargetsStay(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"outside/secret=1", "root/keep/k", "root/d/in -> ../keep", "root/out -> ../outside", "root/loop -> loop"}, func(s *site) {
		s.confirm(s.plan("d", "out/", "loop"))
		s.wantTree("root", "keep/", "keep/k")
		s.wantTree("outside", "secret=1")
	})
}

func TestHardLinksInOneRequestAllGo(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"root/a=1"}, func(s *site) {
		for _, name := range []string{"root/b", "root/c", "root/keep"} {
			s.must(os.Link(s.at("root/a"), s.at(name)))
		}
		s.confirm(s.plan("a", "b", "c"))
		s.wantTree("root", "keep=1")
	})
}

func TestFileThatAppearsMeanwhileSurvives(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"root/d/a=1", "root/d/b=2"}, func(s *site) {
		_, err := s.execute(s.onceGone("root/d/a", func() error { s.make("root/d/new=3"); return nil }), s.plan("d"))
		s.wantError(err, approval.CodePartial, "after 2 files of the planned 2 files and 1 folder")
		s.wantTree("root", "d/", "d/new=3")
	})
}

func TestFileRewrittenMeanwhileSurvives(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"root/a=1", "root/b=2"}, func(s *site) {
		_, err := s.execute(s.onceGone("root/a", func() error { s.make("root/b=3"); return nil }), s.plan("a", "b"))
		s.wantError(err, approval.CodePartial, `"b" could not be deleted: it was changed`)
		s.wantTree("root", "b=3")
	})
}

func TestDeadlineIsFailedOnlyBeforeTheFirstRemoval(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "root/a=12", "root/b")
	plan := s.plan("a", "b")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.execute(ended, plan)
	s.wantError(err, approval.CodeFailed, "canceled")

	result, err := s.execute(s.onceGone("root/a", func() error { return context.DeadlineExceeded }), plan)
	s.wantError(err, approval.CodePartial, "after 1 file of the planned 2 files")
	s.equal(`{"bytes":2,"files":1,"folders":0,"paths_left":["b"]}`, result)
	s.wantError(err, approval.CodePartial, "name only the result's paths_left")
	s.wantTree("root", "b")
}

func TestPlanAfterAPartialDeleteCoversOnlyTheRest(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "root/d/a=12", "root/d/b=3")
	_, err := s.execute(s.onceGone("root/d/a", func() error { return context.DeadlineExceeded }), s.plan("d"))
	s.equal(approval.Errorf(approval.CodePartial, `"d/b" could not be deleted: context deadline exceeded. The delete stopped there, after 1 file of the planned 2 files and 1 folder.`), err)
	s.equal(`{"bytes":1,"files":1,"folders":1}`, s.confirm(s.plan("d")))
	s.wantTree("root")
}

func TestTrashKeepsTheTree(t *testing.T) {
	t.Parallel()
	s := newSite(t, "not/yet", "root/p/d/a=12", "root/p/d/empty/", "root/p/d/l -> a", "root/p/keep", "root/top=3")
	result := s.confirm(s.plan("p/d", "top"))
	s.equal(`{"bytes":3,"files":3,"folders":2,"trash":`+strconv.Quote(s.at("not/yet/"+key))+`}`, result)
	s.wantTree("root", "p/", "p/keep")
	s.wantTree("not/yet/"+key, "p/", "p/d/", "p/d/a=12", "p/d/empty/", "p/d/l -> a", "top=3")
}

func TestTrashNeverOverwrites(t *testing.T) {
	t.Parallel()
	s := newSite(t, "trash", "root/a=new", "trash/"+key+"/a=old")
	_, err := s.execute(t.Context(), s.plan("a"))
	s.wantError(err, approval.CodeFailed, "cannot be made")
	s.wantTree("root", "a=new")
	s.wantTree("trash/"+key, "a=old")
}

func TestTrashReplacedByALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "trash", "root/a", "root/d/")
	plan := s.plan("a")
	s.make("trash -> root/d")
	_, err := s.execute(t.Context(), plan)
	s.wantError(err, approval.CodeFailed, "replaced by a link")
	s.wantTree("root", "a", "d/")
}
