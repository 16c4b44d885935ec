package web

import (
	"strings"
	"testing"
)

func TestACellIsChangedOnlyWhereASpreadsheetWouldRunIt(t *testing.T) {
	for _, text := range []string{
		"", "Notes; - first", "Notes:\n- first\n- second", "Thanks; @ana knows", "a - b = c", "ann@example.com", "-12.50", "up;+3", "a\tb\r\nc",
	} {
		if got := quoteFormulas(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	// Each of these has an apostrophe where one has to be added.
	for _, want := range []string{
		"'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "'- first", "' =1", "'＝1", `'"=1`, "\t'=1", "'-1;x",
		"a;'=1;'@x", "a;' =1", `a;'"=1"`, "a\n'=1", "a\r\n'-A1", "a\t'+cmd|x", "a;' - cmd|x!A0", "a\n'- HYPERLINK(A1)",
	} {
		text := strings.ReplaceAll(want, "'", "")
		if got := quoteFormulas(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
