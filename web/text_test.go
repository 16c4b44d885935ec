package web

import (
	"strings"
	"testing"
)

func TestOnlyWhatCannotBeSeenIsMarked(t *testing.T) {
	for input, want := range map[string]string{
		"Zoë <b> שלום 日本語":                                              "Zoë &lt;b&gt; שלום 日本語",
		"a\r\nb\n\tc":                                                   "a\r\nb\n\tc",
		"❤️ 👩🏽‍💻 ❤️‍🔥":                                                  "❤️ 👩🏽‍💻 ❤️‍🔥",
		"ℹ️ ‼️ ↔️ 1️⃣ ©️":                                               "ℹ️ ‼️ ↔️ 1️⃣ ©️",
		"می\u200cخواهم، کتابِ\u200cما ۱۰\u200cها":                       "می\u200cخواهم، کتابِ\u200cما ۱۰\u200cها",
		"क्\u200dष ไป\u200bมา 葛\U000e0100 שלום!\u200f":                  "क्\u200dष ไป\u200bมา 葛\U000e0100 שלום!\u200f",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f": "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
		"🏴\U000e0067\U000e007f":                                         "🏴<mark>U+E0067</mark><mark>U+E007F</mark>",
		"pay\u200cpal 1\ufe0f 100\u200f 200":                            "pay<mark>U+200C</mark>pal 1<mark>U+FE0F</mark> 100<mark>U+200F</mark> 200",
		"می\u200c\u200cخ\u202e":                                         "می\u200c<mark>U+200C</mark>خ<mark>U+202E</mark>",
		"a\u202eb\u2066":                                                "a<mark>U+202E</mark>b<mark>U+2066</mark>",
		"a\rb\x00\x7f":                                                  "a<mark>U+000D</mark>b<mark>U+0000</mark><mark>U+007F</mark>",
		"a\u200d\ufe0f":                                                 "a<mark>U+200D</mark><mark>U+FE0F</mark>",
		"a\ufe0f\u200d":                                                 "a<mark>U+FE0F</mark><mark>U+200D</mark>",
		"❤\ufe0f\ufe0f":                                                 "❤\ufe0f<mark>U+FE0F</mark>",
		"\U000e0041\u3164\u00ad":                                        "<mark>U+E0041</mark><mark>U+3164</mark><mark>U+00AD</mark>",
		"\U000e0100\u2800\u2028end":                                     "<mark>U+E0100</mark><mark>U+2800</mark><mark>U+2028</mark>end",
	} {
		var got strings.Builder
		if err := prose(input).Render(t.Context(), &got); err != nil || got.String() != want {
			t.Errorf("%+q: got %+q, want %+q", input, got.String(), want)
		}
	}
	if got := visibleText("a\nb"); got != "a[U+000A]b" {
		t.Errorf("a line break within one line: got %q", got)
	}
}

func TestAVeryLongWordGetsPlacesToBreak(t *testing.T) {
	words := strings.Repeat("word ", 400)
	got := escapeWithBreaks(words + strings.Repeat("é", 600) + strings.Repeat("<", 900))
	want := words + strings.Repeat("é", 500) + "<wbr>" + strings.Repeat("é", 100) + strings.Repeat("&lt;", 800) + "<wbr>" + strings.Repeat("&lt;", 100)
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
