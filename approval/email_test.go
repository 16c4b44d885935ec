package approval

import (
	"strings"
	"testing"
)

func TestPlainEmailAddresses(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("a", 242) + "@example.com"
	// An empty address means that the text is refused.
	for _, c := range []struct{ text, fromOperator, fromProvider string }{
		{"ana@example.com", "ana@example.com", "ana@example.com"},
		{"Ana+Pay@Example.COM", "ana+pay@example.com", "ana+pay@example.com"},
		{"o'neil~@localhost", "o'neil~@localhost", "o'neil~@localhost"},
		{longest, longest, longest},

		{"a" + longest, "a" + longest, ""},
		{" ana@example.com\n", "ana@example.com", ""},
		{"JÜRGEN@bücher.example", "jürgen@bücher.example", ""},
		{"\u212Aim@example.com", "kim@example.com", ""},

		{"", "", ""},
		{"ana", "", ""},
		{"<ana@example.com>", "", ""},
		{"Ana <ana@example.com>", "", ""},
		{`"ana"@example.com`, "", ""},
		{"ana@example.com(Ana)", "", ""},
		{"ana@example.com,ben@example.com", "", ""},
		{"a\x7fna@example.com", "", ""},
	} {
		if got, ok := ParseEmail(c.text); got != c.fromOperator || ok != (got != "") {
			t.Errorf("ParseEmail(%q) = %q, %v; want %q", c.text, got, ok, c.fromOperator)
		}
		if got, ok := ParseProviderEmail(c.text); got != c.fromProvider || ok != (got != "") {
			t.Errorf("ParseProviderEmail(%q) = %q, %v; want %q", c.text, got, ok, c.fromProvider)
		}
	}
}
