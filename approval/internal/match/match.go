// Package match finds an address, an id or a word in text, however that text is spelled or encoded.
// Package approval searches the log's content with it.
package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// excerptContext is how many characters a Result has on each side of what was found.
	excerptContext = 40
	// maxLonger bounds a Result's Longer, and maxLongerEnd what each of them adds at either end, in characters.
	maxLonger, maxLongerEnd = 10, 64
)

// Pattern is something to look for, in any letter case.
type Pattern struct {
	text           string
	whole, address bool
}

// Part returns a pattern that is found anywhere, also inside a longer word.
func Part(text string) Pattern {
	return Pattern{text: lower(strings.TrimSpace(normalize(text)))}
}

// Whole returns a pattern that is not found inside a longer word, address or id.
func Whole(text string) Pattern {
	p := Part(text)
	p.whole, p.address = true, strings.Contains(p.text, "@")
	return p
}

// Result is what a pattern found in some content.
type Result struct {
	// Found is the first match as the content spells it, or "". Before and After are the text around it.
	Before, Found, After string
	// Longer are words, addresses or ids that have a Whole pattern inside them, and so do not match.
	Longer []string
	// Unread is set if some of the content is not text, and could hold a match.
	Unread bool
}

// add merges in the result for more of the same content.
func (r *Result) add(more Result) {
	if r.Found == "" {
		r.Before, r.Found, r.After = more.Before, more.Found, more.After
	}
	for _, word := range more.Longer {
		r.addLonger(word)
	}
	r.Unread = r.Unread || more.Unread
}

func (r *Result) addLonger(word string) {
	if len(r.Longer) < maxLonger && !slices.Contains(r.Longer, word) {
		r.Longer = append(r.Longer, strings.Clone(word))
	}
}

// find looks in the text as it stands, and decodes nothing.
func (p Pattern) find(text string) (r Result) {
	text = normalize(text)
	lowered := lower(text)
	for from := 0; p.text != ""; {
		i := strings.Index(lowered[from:], p.text)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(p.text)
		left, right := 0, 0
		if p.whole {
			left, right = p.extension(lowered, start, backward), p.extension(lowered, end, forward)
		}
		if left+right == 0 {
			// The clones let go of the text, which can be megabytes.
			r.Before = strings.Clone(lastCharacters(text[:start]))
			r.Found = strings.Clone(text[start:end])
			r.After = strings.Clone(firstCharacters(text[end:]))
			break
		}
		r.addLonger(lowered[start-left : end+right])
		from = start + 1
	}
	return r
}

// normalize gives each character one spelling, drops the invisible ones, and makes each run of white space one space.
func normalize(text string) string {
	afterSpace := false
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) && afterSpace:
			return -1
		case unicode.IsSpace(r):
			r = ' '
		case r < utf8.RuneSelf:
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case utf8.RuneLen(unicode.ToLower(r)) != utf8.RuneLen(r):
			r = unicode.ToLower(r) // here, so that lower moves no offset
		}
		afterSpace = r == ' '
		return r
	}, norm.NFKC.String(text))
}

// lower returns normalized text in lower case, with each character at the offset that it had.
func lower(text string) string {
	return strings.ReplaceAll(strings.ToLower(text), "ς", "σ")
}

func firstCharacters(text string) string {
	n := 0
	for i := range text {
		if n == excerptContext {
			return text[:i] + "…"
		}
		n++
	}
	return text
}

func lastCharacters(text string) string {
	start := len(text)
	for range excerptContext {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	if start == 0 {
		return text
	}
	return "…" + text[start:]
}
