package wire

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/assent/assent/actions"
)

// reservedHeader matches the headers that decide where a request goes, or how it and its reply travel.
var reservedHeader = regexp.MustCompile(`^(Accept-Encoding|Connection|Content-Length|Host|Idempotency-Key|Transfer-Encoding|Upgrade)$`)

// ParseHeaders checks and returns the configured headers. key names the setting in errors.
func ParseHeaders(key string, configured map[string]string) (http.Header, error) {
	header := http.Header{"User-Agent": {"assent"}}
	seen := map[string]bool{}
	for _, given := range slices.Sorted(maps.Keys(configured)) {
		name, value := http.CanonicalHeaderKey(given), strings.TrimSpace(configured[given])
		var problem string
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			// Not quoted, since a whole header line may have been taken for the name.
			return nil, actions.Mistakef(key, "a name has a space or another character that headers cannot have; write each as Name: value")
		case reservedHeader.MatchString(name):
			problem = "Assent sets this header itself; remove it"
		case seen[name]:
			problem = "this header is given twice, in different case; remove one"
		case value == "":
			problem = "the value is empty; give one, or remove the header"
		case !httpguts.ValidHeaderFieldValue(value):
			problem = "the value has a line break or another control character; remove that"
		}
		if problem != "" {
			return nil, &actions.Mistake{Key: []string{key, given}, Problem: problem}
		}
		seen[name] = true
		header.Set(name, value)
	}
	return header, nil
}
