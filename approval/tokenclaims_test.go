package approval

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestReadingTheGroupsClaim(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		token, claim       string
		names              []string
		incomplete, refuse bool
	}{
		{token: `{"groups": ["a", "b"]}`, claim: "groups", names: []string{"a", "b"}},
		{token: `{"groups": "a b"}`, claim: "groups", names: []string{"a b"}},
		{token: `{"groups": []}`, claim: "groups", names: []string{}},
		{token: `{"groups": null}`, claim: "groups"},
		{token: `{"Groups": ["a"]}`, claim: "groups"},

		{token: `{"realm": {"roles": ["a"]}}`, claim: "realm.roles", names: []string{"a"}},
		{token: `{"realm": {"roles": ["a"]}, "realm.roles": ["b"]}`, claim: "realm.roles", names: []string{"b"}},
		{token: `{"https://example.com/groups": ["a"]}`, claim: "https://example.com/groups", names: []string{"a"}},
		{token: `{"realm": "a"}`, claim: "realm.roles"},

		{token: `{"groups": ["a", null]}`, claim: "groups", names: []string{"a"}, incomplete: true},
		{token: `{"_claim_names": {"groups": "src1"}}`, claim: "groups", incomplete: true},
		{token: `{"hasgroups": true}`, claim: "groups", incomplete: true},
		{token: `{"hasgroups": true}`, claim: "roles"},

		{token: `{"groups": 1}`, claim: "groups", incomplete: true, refuse: true},
		{token: `{"groups": ["a", 1]}`, claim: "groups", incomplete: true, refuse: true},
		{token: `{"groups": {"a": true}}`, claim: "groups", incomplete: true, refuse: true},
	} {
		var claims TokenClaims
		if err := json.Unmarshal([]byte(c.token), &claims); err != nil {
			t.Fatal(err)
		}
		names, complete, err := claims.Groups(c.claim)
		if !reflect.DeepEqual(names, c.names) || complete == c.incomplete || (err != nil) != c.refuse {
			t.Errorf("got %#v, complete %v, error %v; want %+v", names, complete, err, c)
		}
	}
}
