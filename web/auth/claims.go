package auth

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/assent/assent/approval"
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

func readClaims(from interface{ Claims(any) error }, groupsClaim string) (c claims, err error) {
	var all approval.TokenClaims
	if err := errors.Join(from.Claims(&c), from.Claims(&all)); err != nil {
		return c, err
	}
	// Groups only grant here, so those that the provider has left out are no reason to refuse.
	c.groups, _, err = all.Groups(groupsClaim)
	return c, err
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

var plainCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// errorCode lets through only what looks like one of OAuth's codes.
func errorCode(code string) string {
	if plainCode.MatchString(code) {
		return code
	}
	return "an error"
}
