package match

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// direction is the way in which text is read from one end of a match.
type direction int

const backward, forward direction = -1, 1

// next returns the character beside an offset, and the offset beyond that character.
// At the end of the text, it returns utf8.RuneError.
func (d direction) next(text string, offset int) (r rune, beyond int) {
	if d == forward {
		r, size := utf8.DecodeRuneInString(text[offset:])
		return r, offset + size
	}
	r, size := utf8.DecodeLastRuneInString(text[:offset])
	return r, offset - size
}

// extension returns for how many bytes a word, address or id goes on beyond one end of a match.
func (p Pattern) extension(text string, end int, d direction) int {
	last, _ := (-d).next(text, end)
	if !inWord(last) {
		return 0
	}
	reached, offset := end, end
	for range maxLongerEnd {
		r, beyond := d.next(text, offset)
		after, _ := d.next(text, beyond)
		if inWord(r) {
			reached = beyond
		} else if !p.joins(last, r, after, d) {
			break
		}
		last, offset = r, beyond
	}
	return (reached - end) * int(d)
}

// joins reports whether the punctuation r, read after last and before next, can be inside a longer address or id.
func (p Pattern) joins(last, r, next rune, d direction) bool {
	switch {
	case r == '.' && p.address:
		return inWord(next)
	case r == '.': // as in 12.5 and ann.lee, but not in A-12.pdf or No.12
		return inWord(next) && unicode.IsDigit(last) == unicode.IsDigit(next)
	case !p.address:
		return strings.ContainsRune("-_@", r)
	case d == backward:
		return strings.ContainsRune("-_+'", r)
	}
	return r == '-' // a domain has no other punctuation
}

// unspacedScripts are written with no space between an address and the words around it.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
	unicode.Lm, // which has the Japanese mark for a long vowel
}

// inWord reports whether a character makes one word with a letter or digit beside it.
func inWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nd, unicode.M) && !unicode.In(r, unspacedScripts...)
}
