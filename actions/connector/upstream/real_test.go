//go:build outside

package upstream

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/assent/assent/approval"
)

// server-filesystem sends a file's text twice, so 9 MB of it is past the limit.
func TestReadingALargeFileLeavesTheFilesystemServersWritesAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	large := filepath.Join(dir, "large.txt")
	if err := os.WriteFile(large, bytes.Repeat([]byte("A \"line\".\n"), 900_000), 0o600); err != nil {
		t.Fatal(err)
	}
	h := newHarness(t, &Config{Command: []string{"mcp-server-filesystem", dir}, Env: map[string]string{"PATH": os.Getenv("PATH")}}, maxMessage)
	first, _, err := h.awaitSession(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	var reader sync.WaitGroup
	done := make(chan struct{})
	reader.Go(func() {
		defer close(done)
		_, err := h.passThrough(t.Context(), "read_text_file", encode(map[string]string{"path": large}))
		checkNamesLimit(t, "the read", err, approval.CodeLimitExceeded)
	})
	defer reader.Wait()
	writes := 0
	for reading := true; reading; writes++ {
		select {
		case <-done:
			reading = false
		default:
		}
		if err := h.write("write_file", map[string]string{"path": filepath.Join(dir, fmt.Sprint(writes, ".md")), "content": "Hello"}); err != nil {
			t.Fatalf("write %d: %v", writes, err)
		}
	}

	if files, _ := filepath.Glob(filepath.Join(dir, "*.md")); len(files) != writes {
		t.Errorf("%d writes made %d files", writes, len(files))
	}
	if err := first.ended.Err(); err != nil {
		t.Errorf("the session has ended: %v", err)
	}
}
