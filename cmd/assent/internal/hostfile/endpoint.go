package hostfile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// address is a scheme, a user, a host, and the rest. Variables can stand for the first three.
	address = regexp.MustCompile(`(?s)^((?i:https?)://)?(?:([^/]*)@)?((?:[\w.-]|\$\{\w+\}|\[[\w:]+\])+(?::(?:\d+|\$\{\w+\}))?)([/?#].*)?$`)
	segment = regexp.MustCompile(`[^/?&#]+`)
)

// setEndpoint keeps the host in sight whatever else is hidden, since it is what egress consents to.
func (c *connector) setEndpoint(s server) error {
	parts := address.FindStringSubmatch(c.translate(s.URL))
	if parts == nil || parts[1] == "" && !strings.HasPrefix(parts[0], "${") {
		return errors.New("its url is not an http or https address")
	}
	path, query, hasQuery := strings.Cut(parts[4], "?")
	c.URL = parts[1] + parts[3] + segment.ReplaceAllStringFunc(path, func(text string) string {
		return c.conceal(text, place{"the url", c.name + " url secret"}, inURLPath)
	})
	if hasQuery {
		c.URL += "?" + c.query(query)
	}

	c.Headers = map[string]string{}
	if user := parts[2]; user != "" {
		c.Headers["Authorization"] = "Basic " + c.basic(user)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		at := place{fmt.Sprintf("header %q", name), c.name + " " + strings.NewReplacer("authorization", "token", "x-", "").Replace(strings.ToLower(name))}
		if s.Headers[name] != "" {
			c.Headers[name] = c.value(string(s.Headers[name]), at, named(name))
		}
	}
	return nil
}

func (c *connector) query(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if parts := labelled.FindStringSubmatch(pair); parts != nil {
			pairs[i] = parts[1] + "=" + c.conceal(parts[2], place{"the url", c.name + " " + parts[1]}, named(parts[1]))
		} else {
			pairs[i] = c.conceal(pair, place{"the url", c.name + " url secret"}, named("secret"))
		}
	}
	return strings.Join(pairs, "&")
}

// basic moves a URL's user and password to a header, where Assent wants them.
func (c *connector) basic(user string) string {
	if plain, err := url.PathUnescape(user); err == nil {
		user = plain
	}
	if !strings.Contains(user, ":") {
		user += ":"
	}
	return c.variables.add(base64.StdEncoding.EncodeToString([]byte(c.resolve(user))), c.name, variableName(c.name+" basic auth"),
		fmt.Sprintf("the base64 of the USER:PASSWORD in the url of %s", c.entry))
}
