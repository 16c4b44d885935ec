package actions

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
)

func TestAnEditKeepsTheLineEndingsThatItDidNotChange(t *testing.T) {
	for _, c := range []struct{ original, typed, want string }{
		{"a\r\nb\r\n", "a\nB\n", "a\r\nB\r\n"},
		{"a\nb\n", "a\nB\n", "a\nB\n"},
		{"a\r\nb", "a\nb\nc\nd", "a\r\nb\r\nc\r\nd"},
		{"a\r\nb", "new\na\nb", "new\r\na\r\nb"},
		{"\na\r\nb\rc\nd", "\nA\nB\nC\nD", "\nA\r\nB\rC\nD"},
		{"a\nb\r\nc\nd", "b\nc\nd", "b\r\nc\nd"},
		{"a\nb\r\nc\nd", "a\nb\nnew\nc\nd", "a\nb\r\nnew\r\nc\nd"},
		{"a\r\nb\r\n", "a\nb", "a\r\nb"},
		{"a\x00\r\nb", "a\uFFFD\nB", "a\x00\r\nB"},
		{"a", "a\nb", "a\nb"},
		{"", "a\nb", "a\nb"},
	} {
		if got := restoreLineEndings(c.original, c.typed); got != c.want {
			t.Errorf("%q edited to %q: got %q, want %q", c.original, c.typed, got, c.want)
		}
	}
}

func TestRestoringLineEndingsNeverChangesWhatWasTyped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var b strings.Builder
		for range random.IntN(400) % (1 + random.IntN(400)) {
			b.WriteString([]string{"a", "b", "\n", "\r", "\r\n", "\x00"}[random.IntN(6)])
		}
		return b.String()
	}
	for range 1000 {
		original, typed := text(), approval.FormText(text())
		if got := restoreLineEndings(original, typed); approval.FormText(got) != typed {
			t.Fatalf("%q edited to %q: got %q", original, typed, got)
		}
		if got := restoreLineEndings(original, approval.FormText(original)); got != original {
			t.Fatalf("%q, untouched: got %q", original, got)
		}
	}
}
