package httpapi

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/assent/assent/actions"
)

var (
	// reserved headers decide where a request goes, or how it and its reply travel.
	reserved = regexp.MustCompile(`^(Accept-Encoding|Connection|Content-Length|Host|Idempotency-Key|Transfer-Encoding|Upgrade)$`)
	// harmless headers have values that honest replies also hold. Every other one is a secret.
	harmless = regexp.MustCompile(`^(Accept|Accept-Charset|Accept-Language|Cache-Control|Content-Language|Content-Type|Prefer|User-Agent|.*-Version)$`)
)

func parseHeaders(configured map[string]string) (http.Header, error) {
	header := http.Header{"User-Agent": {"assent"}}
	seen := map[string]bool{}
	for _, given := range slices.Sorted(maps.Keys(configured)) {
		name, value := http.CanonicalHeaderKey(given), strings.TrimSpace(configured[given])
		var problem string
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			// Not quoted, since a whole header line may have been taken for the name.
			return nil, actions.Mistakef("headers", "a name has a space or another character that headers cannot have; write each as Name: value")
		case reserved.MatchString(name):
			problem = "Assent sets this header itself; remove it"
		case seen[name]:
			problem = "this header is given twice, in different case; remove one"
		case value == "":
			problem = "the value is empty; give one, or remove the header"
		case !httpguts.ValidHeaderFieldValue(value):
			problem = "the value has a line break or another control character; remove that"
		}
		if problem != "" {
			return nil, &actions.Mistake{Key: []string{"headers", given}, Problem: problem}
		}
		seen[name] = true
		header.Set(name, value)
	}
	return header, nil
}

// secretsOf lists the forms in which a server might echo the headers.
func secretsOf(header http.Header) []string {
	var secrets []string
	add := func(s string) {
		if s != "" {
			secrets = append(secrets, s, url.QueryEscape(s), strings.ReplaceAll(s, "/", `\/`))
		}
	}
	for name := range header {
		if harmless.MatchString(name) {
			continue
		}
		value := header.Get(name)
		scheme, credential, _ := strings.Cut(value, " ")
		credential = strings.TrimSpace(credential)
		add(value)
		add(credential)
		if pair, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.EqualFold(scheme, "Basic") {
			user, password, _ := strings.Cut(string(pair), ":")
			add(user) // some APIs take their key as the user
			add(password)
		}
	}
	for _, cookie := range (&http.Request{Header: header}).Cookies() {
		add(cookie.Value)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
