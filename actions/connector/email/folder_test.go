package email_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/assent/assent/approval"
)

func TestFolderKeepsOnePrivateFileWithBcc(t *testing.T) {
	t.Parallel()
	// The bubble's clock stands still, so both sends choose the same name.
	synctest.Test(t, func(t *testing.T) {
		m := openFolder(t)
		plan := m.plan(t, args{"bcc": []string{strings.Repeat("李", 200) + " <boss@example.net>", "zoë@example.com"}})
		equal(t, list(t, m.dir), nil)

		got, err := m.execute(t.Context(), plan)
		must(t, err)
		equal(t, got, result{MessageID: messageID, Recipients: 3, File: "20000101T000000Z-request-1.eml"})
		_, err = m.execute(t.Context(), m.plan(t, args{"subject": "Another"}))
		wantError(t, err, approval.CodeFailed, "exists")

		outbox := filepath.Join(m.dir, "outbox")
		equal(t, list(t, outbox), []string{got.File})
		data, err := os.ReadFile(filepath.Join(outbox, got.File))
		must(t, err)
		equal(t, parseMail(t, data), shownMail(plan))
		info, err := os.Stat(filepath.Join(outbox, got.File))
		must(t, err)
		equal(t, info.Mode(), 0o600)
	})
}

func TestFailedWriteLeavesNoFile(t *testing.T) {
	t.Parallel()
	m := openFolder(t)
	outbox, plan := filepath.Join(m.dir, "outbox"), m.plan(t, nil)
	must(t, os.WriteFile(outbox, nil, 0o600))
	_, err := m.execute(t.Context(), plan)
	wantError(t, err, approval.CodeFailed, "not a directory")

	must(t, os.Remove(outbox))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = m.execute(ctx, plan)
	wantError(t, err, approval.CodeFailed, "not written")
	equal(t, list(t, outbox), nil)
}

func list(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
