package actions

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/assent/assent/approval"
)

func TestSecretsAreBlankedHoweverTheyAreEchoed(t *testing.T) {
	c := &Connector{Secrets: []string{"s3cr/et", "Bearer s3cr/et", "12345678", "2"}}
	got := c.redactResult(json.RawMessage(`{"a": ["Bearer s3cr\/et", 12345678, 2.50], "\u00733cr/et": "x s3cr/et y"}`))
	if want := `{"[secret]":"x [secret] y","a":["[secret]","[secret]",2.50]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, err := range []error{errors.New("bad s3cr/et"), approval.Errorf(approval.CodeFailed, "bad s3cr/et")} {
		if got := c.RedactError(err); got.Error() != "bad [secret]" || approval.CodeOf(got) != approval.CodeOf(err) {
			t.Errorf("got %#v from %#v, want bad [secret] with the same code", got, err)
		}
	}
}

func TestSecretsAreBlankedInAnUpstreamSchemaButItsChecksStay(t *testing.T) {
	c := &Connector{Secrets: []string{"string", "hunter2hunter2"}, Watch: func(context.Context, func(Offer)) {}}
	op, err := Op[any, any]{
		Schema:  `{"properties":{"a":{"type":"string","description":"Use hunter2hunter2."}}}`,
		Plan:    func(context.Context, any) (Draft[any], error) { return Draft[any]{}, nil },
		Execute: func(context.Context, Call[any]) (any, error) { return nil, nil },
	}.bind(c)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"additionalProperties":false,"properties":{"a":{"description":"Use [secret].","type":"string"}},"type":"object"}`
	if got := string(op.schema.Source); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
