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
	inBothModes(t, []string{"root/d/\xff/\xfe=1", `root/d/\xff=22`, "root/d/\ufffd", "root/d/l -> \xfd"}, func(h *harness) {
		plan := h.plan("d")
		h.equal(approval.Item{Label: `d/\xff/\xfe`, Value: `1 B; the name is not UTF-8, and \x marks its raw bytes`}, plan.Steps[0].Blocks[0].Items[5])
		h.confirm(plan)
		h.wantTree("root")
	})
}

func TestContentIsNeverRead(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "", "root/d/huge")
	h.must(os.Truncate(h.path("root/d/huge"), 1e12))
	h.must(unix.Mkfifo(h.path("root/d/pipe"), 0o644))
	plan := h.plan("d")
	h.equal("Permanently delete 2 files (1.0 TB) in d", plan.Summary)
	h.confirm(plan)
	h.wantTree("root")
}

func TestMissingPermissionIsAClearError(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		t.Skip("permissions do not bind root")
	}
	h := newHarness(t, "", "root/d/a")
	defer func() { h.must(os.Chmod(h.path("root/d"), 0o755)) }()
	h.must(os.Chmod(h.path("root/d"), 0))
	_, err := h.tryPlan(true, "d")
	h.wantError(err, approval.CodeInvalidInput, "permission denied")

	h.must(os.Chmod(h.path("root/d"), 0o555))
	_, err = h.execute(t.Context(), h.plan("d"))
	h.wantError(err, approval.CodeFailed, "permission denied")
	h.wantTree("root", "d/", "d/a")
}

func TestTrashOnAnotherFileSystemIsAConfigMistake(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "")
	other, err := os.MkdirTemp("/dev/shm", "assent")
	if err != nil {
		t.Skip(err)
	}
	defer os.Remove(other)
	var a, b unix.Stat_t
	if unix.Stat(other, &a) != nil || unix.Stat(h.dir, &b) != nil || a.Dev == b.Dev {
		t.Skip("there is no second file system")
	}
	if _, err := h.open(files.Config{Root: "root", Trash: other + "/trash"}, "data"); err == nil || !strings.Contains(err.Error(), "another file system") {
		t.Errorf("got %v", err)
	}
}
