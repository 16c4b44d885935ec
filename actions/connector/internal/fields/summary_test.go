package fields

import (
	"strings"
	"testing"

	"github.com/assent/assent/actions/expr"
)

func TestASubjectNamesThingsAndNeverMisleads(t *testing.T) {
	for input, want := range map[string]string{
		`{"entities": [{"name": "Ada", "type": "person"}, {"name": "Bob", "type": "person"}]}`: ": Ada, Bob",
		`{"entityNames": ["A", "B", "C", "D", "E"]}`:                                           ": A, B, C and 2 more",
		`{"from": "a.txt", "to": "b.txt", "mode": 1}`:                                          ": from a.txt, to b.txt",
		`{"a": 1, "b": 2}`:                                          ": a 1, b 2",
		`{"orderId": "A-1", "amount": "12.50"}`:                     ": amount 12.50, order id A-1",
		`{"fee": {"amount": 1}, "total": 900}`:                      ": total 900, fee amount 1",
		`{"amount": "1, currency JPY", "id": 7}`:                    "",
		`{"paths": ["a.txt", "b.txt, c.txt"]}`:                      ": a.txt and 1 more",
		`{"paths": ["a.txt and 0 more", "b.txt"]}`:                  ": b.txt and 1 more",
		`{"path": "tmp/` + strings.Repeat("x", 80) + `/../../all"}`: "",
		`{"name": "A\nB"}`:                                          "",
	} {
		value, _ := expr.Decode([]byte(input))
		if got := Subject(Flatten(value), 72); got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}

func TestTheLongestListsAreCounted(t *testing.T) {
	for input, want := range map[string]string{
		`{"entityNames": [1, 2], "to": [1, 2, 3], "tags": [1]}`: "3 items, 2 entity names",
		`[1, 2]`:                  "2 items",
		`{"0 real rows": [1, 2]}`: "2 items",
		`"text"`:                  "",
	} {
		value, _ := expr.Decode([]byte(input))
		if got := Counts(value); got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}
