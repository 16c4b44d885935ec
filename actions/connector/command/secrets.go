package command

import (
	"strings"
	"unicode/utf8"
)

// secrets are blanked out of results by the catalog, which finds only whole ones. So where output
// is cut, whatever could be a piece of one has to go here.
type secrets []string

// newSecrets spells each value as it would stand in a result, where text is trimmed and valid.
func newSecrets(values []string) (s secrets) {
	for _, value := range values {
		s = append(s, valid(strings.TrimSpace(value)))
	}
	return s
}

// beforeCut returns text, made valid, without any beginning of a character or a secret at its end.
func (s secrets) beforeCut(text string) string {
	return s.trim(strings.TrimRight(valid(text), string(utf8.RuneError)), func(text, secret string, n int) string {
		return strings.TrimSuffix(text, secret[:n])
	})
}

// afterCut returns text, made valid, without any ending of a character or a secret at its start.
func (s secrets) afterCut(text string) string {
	return s.trim(strings.TrimLeft(valid(text), string(utf8.RuneError)), func(text, secret string, n int) string {
		return strings.TrimPrefix(text, secret[len(secret)-n:])
	})
}

// trim removes the longest piece of any secret, and then looks again, because that is a new cut.
func (s secrets) trim(text string, without func(text, secret string, n int) string) string {
	for {
		shortest := text
		for _, secret := range s {
			for n := 1; n <= len(secret); n++ {
				if rest := without(text, secret, n); len(rest) < len(shortest) {
					shortest = rest
				}
			}
		}
		if len(shortest) == len(text) {
			return text
		}
		text = shortest
	}
}
