package schema

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// IsPlain reports whether an argument can only be a number, a boolean, one of the schema's own values, or a word
// with no space, quote or operator.
func (s *Schema) IsPlain(name string) bool {
	a := s.Argument(name)
	if a.Enum != nil || slices.ContainsFunc([]string{"integer", "number", "boolean"}, a.IsOnly) {
		return true
	}
	property := s.compiled.Properties[name]
	if property == nil {
		return false
	}
	if property.Format != nil && slices.Contains([]string{"uuid", "date", "date-time"}, property.Format.Name) {
		return true
	}
	if property.Pattern == nil {
		return false
	}
	pattern, err := syntax.Parse(property.Pattern.String(), syntax.Perl)
	if err != nil || pattern.Op != syntax.OpConcat {
		return false
	}
	isAnchored := pattern.Sub[0].Op == syntax.OpBeginText && pattern.Sub[len(pattern.Sub)-1].Op == syntax.OpEndText
	return isAnchored && !matchesPunctuation(pattern)
}

// matchesPunctuation reports whether a pattern can match an ASCII character other than a letter, a digit or one of _.-@
func matchesPunctuation(pattern *syntax.Regexp) bool {
	isPunctuation := func(r rune) bool {
		return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-@", r)
	}
	switch pattern.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return slices.ContainsFunc(pattern.Rune, isPunctuation)
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(pattern.Rune, 2) {
			for r := bounds[0]; r <= min(bounds[1], unicode.MaxASCII); r++ {
				if isPunctuation(r) {
					return true
				}
			}
		}
		return false
	default:
		return slices.ContainsFunc(pattern.Sub, matchesPunctuation)
	}
}
