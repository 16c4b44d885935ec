package web

import (
	"fmt"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestADiffSaysWhatItsLinesCannotShow(t *testing.T) {
	for _, c := range [][3]string{
		{"a\n", "a\n", `No lines change. []`},
		{"a\r\n", "a\n", `1 line removed, 1 added. The line endings change between CRLF and LF. [{"removed" "a\r"} {"added" "a"}]`},
		{"a\n", "a", `1 line removed, 1 added. [{"removed" "a"} {"added" "a"} {"gap" "No line break at the end"}]`},
		{"", "@@ -9 +9 @@\n\\ x\n-y\n", `0 lines removed, 3 added. [{"added" "@@ -9 +9 @@"} {"added" "\\ x"} {"added" "-y"}]`},
		{"@@ -9\n", "@@ -9\nb\n", `0 lines removed, 1 added. [{"same" "@@ -9"} {"added" "b"}]`},
	} {
		hunks := udiff.Unified("", "", c[0], c[1])
		rows := diffRows(hunks[min(len(hunks), len("--- \n+++ \n")):])
		if got := fmt.Sprintf("%s %q", diffTotals(rows), rows); got != c[2] {
			t.Errorf("from %q to %q: got %s", c[0], c[1], got)
		}
	}
}
