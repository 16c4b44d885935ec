package files_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/assent/assent/actions/connector/files"
	"github.com/assent/assent/approval"
)

func TestNamesThatAreNotUTF8KeepTheirBytes(t *testing.T) {
	t.Parallel()
	inBothModes(t, []string{"root/d/\xff/\xfe=1", `root/d/\xff=22`, "root/d/\ufffd", "root/d/l -> \xfd"}, func(s *site) {
		plan := s.plan("d")
		s.equal(approval.Item{Label: `d/\xff/\xfe`, Value: `1 B; the name is not UTF-8, and \x marks its raw bytes`}, plan.Steps[0].Blocks[0].Items[5])
		s.confirm(plan)
		s.wantTree("root")
	})
}

func TestContentIsNeverRead(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", "root/d/huge")
	s.must(os.Truncate(s.at("root/d/huge"), 1e12))
	s.must(unix.Mkfifo(s.at("root/d/pipe"), 0o644))
	plan := s.plan("d")
	s.equal("Permanently delete 2 files (1.0 TB) in d", plan.Summary)
	s.confirm(plan)
	s.wantTree("root")
}

func TestMissingPermissionIsAClearError(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		t.Skip("permissions do not bind root")
	}
	s := newSite(t, "", "root/d/a")
	defer func() { s.must(os.Chmod(s.at("root/d"), 0o755)) }()
	s.must(os.Chmod(s.at("root/d"), 0))
	_, err := s.try(true, "d")
	s.wantError(err, approval.CodeInvalidInput, "permission denied")

	s.must(os.Chmod(s.at("root/d"), 0o555))
	_, err = s.execute(t.Context(), s.plan("d"))
	s.wantError(err, approval.CodeFailed, "permission denied")
	s.wantTree("root", "d/", "d/a")
}

func TestTrashOnAnotherFileSystemIsAConfigMistake(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	other, err := os.MkdirTemp("/dev/shm", "assent")
	if err != nil {
		t.Skip(err)
	}
	defer os.Remove(other)
	var a, b unix.Stat_t
	if unix.Stat(other, &a) != nil || unix.Stat(s.dir, &b) != nil || a.Dev == b.Dev {
		t.Skip("there is no second file system")
	}
	if _, err := s.open(files.Config{Root: "root", Trash: other + "/trash"}, "data"); err == nil || !strings.Contains(err.Error(), "another file system") {
		t.Errorf("got %v", err)
	}
}
