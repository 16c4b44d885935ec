package approval

import (
	"net/mail"
	"strings"
	"unicode"
)

// maxEmail is the longest address, in bytes, that RFC 5321 allows.
const maxEmail = 254

// ParseEmail reads a plain email address that the operator wrote: one with no name, brackets or quotes.
// It returns the address as people are known by it, trimmed and in lower case, or "" and false.
func ParseEmail(text string) (address string, ok bool) {
	address = normalizeEmail(text)
	parsed, err := mail.ParseAddress(address)
	if err != nil || parsed.Address != address {
		return "", false
	}
	return address, true
}

// ParseProviderEmail parses an address that an identity provider gives, and that its user may have chosen.
// Unlike ParseEmail it takes only printable ASCII without spaces, since lower-casing could turn other text
// into somebody else's address: the lower case of the Kelvin sign is k.
func ParseProviderEmail(text string) (address string, ok bool) {
	unfit := func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }
	if len(text) > maxEmail || strings.ContainsFunc(text, unfit) {
		return "", false
	}
	return ParseEmail(text)
}

func normalizeEmail(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
