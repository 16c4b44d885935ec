package actions

import (
	"errors"
	"strings"
	"testing"
)

func TestABadSchemaIsAMistakeWithItsKey(t *testing.T) {
	_, err := CompileSchema([]byte(`{"properties":{"a":{"type":"text"}}}`))
	const want = "properties.a.type"
	if m, ok := errors.AsType[*Mistake](err); !ok || strings.Join(m.Key, ".") != want {
		t.Errorf("got %#v, want a Mistake at %s", err, want)
	}
}
