package command

import (
	"strings"
	"unicode/utf8"
)

// secrets are the values to trim from the edges of cut output. The catalog redacts only whole secrets, so
// whatever could be a piece of one has to be removed here.
type secrets []string

// newSecrets returns the values as they would appear in a result, where text is trimmed and valid UTF-8.
func newSecrets(values []string) (s secrets) {
	for _, value := range values {
		s = append(s, toValidUTF8(strings.TrimSpace(value)))
	}
	return s
}

// beforeCut returns text, made valid, without any beginning of a character or a secret at its end.
func (s secrets) beforeCut(text string) string {
	return s.trim(strings.TrimRight(toValidUTF8(text), string(utf8.RuneError)), func(text, secret string, n int) string {
		return strings.TrimSuffix(text, secret[:n])
	})
}

// afterCut returns text, made valid, without any ending of a character or a secret at its start.
func (s secrets) afterCut(text string) string {
	return s.trim(strings.TrimLeft(toValidUTF8(text), string(utf8.RuneError)), func(text, secret string, n int) string {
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
