//go:build outside

package e2e

import (
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestEveryPageOfAWrappedToolFitsItsScreen(t *testing.T) {
	s, bot := RunFilesystem(t)
	b := newBrowser(t)
	b.accept(s.Invite(Ana))
	for name, r := range map[string]Reply{
		"diff": bot.Prepare("fs_write_file", Writing("handbook.md", strings.Replace(Handbook, "Refunds take 14 days.\nAsk finance above 500 EUR.",
			"Refunds take 30 days, counted from the day on which the parcel reaches our warehouse.\n\nAsk finance above 500 EUR.", 1))),
		"new-file": bot.Prepare("fs_write_file", Writing("notes.md", "Call \u202eAda\n"+strings.Repeat("w", 90))),
		"wrapped":  bot.Prepare("fs_move_file", `{"source": "handbook.md", "destination": "archive/2026/handbook.md", "agent_note": "Lee asked for it."}`),
	} {
		b.open(r.ApprovalURL)
		b.look(name)
	}
}
