package email

import (
	"errors"
	"fmt"
	"net/mail"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

// maxAddress is the longest address, in bytes, that RFC 5321 allows.
const maxAddress = 254

var idnaProfile = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))

// address is a checked email address, convertible to a mail.Address. Its domain is lower-case ASCII.
type address struct {
	Name    string `json:"name,omitempty"`
	Address string `json:"address"`
}

// parseAddress reads one address, and warns of each way in which it could pass for another.
func parseAddress(text string) (a address, warnings []string, err error) {
	if err := checkHeader(text); err != nil {
		return a, nil, err
	}
	parsed, err := mail.ParseAddress(text)
	if err != nil {
		return a, nil, errors.New(`is not exactly one address; write ada@example.com, or "Lovelace, Ada" <ada@example.com> with the name in double quotes`)
	}
	// Removing quotes and backslashes can bring an encoded word together.
	if err := checkHeader(address(*parsed).readable()); err != nil {
		return a, nil, err
	}
	local, written := splitAddress(parsed.Address)
	domain, err := idnaProfile.ToASCII(written)
	if err != nil || strings.HasSuffix(domain, ".") {
		return a, nil, errors.New("has no valid domain name after the @; check it for stray or invisible characters")
	}
	// A run of spaces does not survive in a header.
	name := strings.Join(strings.FieldsFunc(parsed.Name, func(r rune) bool { return r == ' ' }), " ")
	a = address{Name: name, Address: local + "@" + domain}
	if len(a.bare()) > maxAddress {
		return a, nil, fmt.Errorf("is longer than the %d bytes that an address can have; check it", maxAddress)
	}

	if !isASCII(written) {
		warnings = append(warnings, fmt.Sprintf("The domain %s has characters outside ASCII, which can imitate others. The real address is %s.", written, a.bare()))
	} else if shown, _ := idnaProfile.ToUnicode(domain); shown != domain {
		warnings = append(warnings, fmt.Sprintf("%s has an international domain. Mail programs show it as %s, which can imitate another.", a.bare(), shown))
	}
	if !isASCII(local) {
		warnings = append(warnings, fmt.Sprintf("%s has characters outside ASCII before the @, which can imitate others.", a.bare()))
	}
	if strings.ContainsAny(local, "@%!") {
		warnings = append(warnings, fmt.Sprintf("%s holds what some mail servers take for a second address, and forward the message to.", a.bare()))
	}
	if strings.Contains(norm.NFKC.String(name), "@") && !strings.EqualFold(name, a.Address) {
		warnings = append(warnings, fmt.Sprintf(`The name "%s" looks like an address, but the real address is %s.`, name, a.bare()))
	}
	return a, warnings, nil
}

func splitAddress(addr string) (local, domain string) {
	at := strings.LastIndexByte(addr, '@')
	return addr[:at], addr[at+1:]
}

// smtpPath returns the address as SMTP takes it: in angle brackets, and quoted if need be.
func (a address) smtpPath() string { return (&mail.Address{Address: a.Address}).String() }

// bare returns the address without its name or angle brackets.
func (a address) bare() string { return strings.Trim(a.smtpPath(), "<>") }

// readable returns the name and address as the approver sees them.
func (a address) readable() string {
	if a.Name == "" {
		return a.bare()
	}
	return a.Name + " " + a.smtpPath()
}
