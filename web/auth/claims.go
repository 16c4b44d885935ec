package auth

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strings"
)

// claims are what an ID token or UserInfo says. Verified and groups are nil where it says nothing.
type claims struct {
	Subject  string  `json:"sub"`
	Party    string  `json:"azp"`
	Email    string  `json:"email"`
	Verified *truth  `json:"email_verified"`
	AuthTime float64 `json:"auth_time"`
	groups   []string
}

// truth is a boolean that some providers put in quotes.
type truth bool

func (t *truth) UnmarshalJSON(data []byte) error {
	*t = strings.Trim(string(data), `"`) == "true"
	return nil
}

func readClaims(from interface{ Claims(any) error }, groupsClaim string) (c claims, _ error) {
	var all map[string]json.RawMessage
	if err := errors.Join(from.Claims(&c), from.Claims(&all)); err != nil {
		return c, err
	}
	if raw := all[groupsClaim]; raw != nil && json.Unmarshal(raw, &c.groups) != nil {
		if c.groups = []string{""}; json.Unmarshal(raw, &c.groups[0]) != nil {
			return c, fmt.Errorf("the claim %s is neither a name nor a list of names", groupsClaim)
		}
	}
	return c, nil
}

func (c claims) completedBy(info claims) (claims, error) {
	if info.Subject != c.Subject {
		return c, errors.New("UserInfo is about somebody else than the ID token")
	}
	if c.Email = cmp.Or(c.Email, info.Email); c.Verified == nil && c.Email == info.Email {
		c.Verified = info.Verified
	}
	if c.groups == nil {
		c.groups = info.groups
	}
	return c, nil
}

// Only ASCII, since lower-casing turns other letters into it, as the kelvin sign into k.
var ascii = regexp.MustCompile(`^[!-~]{3,254}$`)

// plainEmail returns an address in the form that people are known by, or "".
func plainEmail(text string) string {
	if address, err := mail.ParseAddress(text); err != nil || address.Address != text || !ascii.MatchString(text) {
		return ""
	}
	return strings.ToLower(text)
}

var plainCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// errorCode lets through only what looks like one of OAuth's codes.
func errorCode(code string) string {
	if plainCode.MatchString(code) {
		return code
	}
	return "an error"
}
