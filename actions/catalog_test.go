package actions

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
)

// settings is a connector that must not be opened without consent.
type settings struct {
	host   string
	opened *bool
}

func (s settings) Egress() string { return RemoteHost(s.host) }

func (s settings) Open(Site) (*Connector, error) {
	*s.opened = true
	return &Connector{}, nil
}

func TestAConnectorThatCanLeaveTheMachineNeedsConsent(t *testing.T) {
	for host, local := range map[string]bool{
		"localhost": true, "LOCALHOST": true, "127.0.0.1": true, "127.9.9.9": true, "::1": true,
		"example.com": false, "localhost.example.com": false, "127.0.0.1.example.com": false, "192.0.2.1": false, "0.0.0.0": false,
	} {
		for _, c := range []ConnectorConfig{{}, {Egress: true}, {Egress: true, Enabled: new(false)}} {
			opened := false
			c.Settings = settings{host, &opened}
			catalog, err := NewCatalog(Site{}, map[string]ConnectorConfig{"c": c}, nil)
			if want := (local || c.Egress) && c.Enabled == nil; err != nil || opened != want || (len(catalog.Remarks()) == 0) != want {
				t.Errorf("%s with %+v: opened %v, error %v", host, c, opened, err)
			}
		}
	}
}

func TestSecretsAreBlankedHoweverTheyAreEchoed(t *testing.T) {
	c := &Connector{Secrets: []string{"s3cr/et", "Bearer s3cr/et", "12345678", "2"}}
	got := c.redactResult(json.RawMessage(`{"a": ["Bearer s3cr\/et", 12345678, 2.50], "\u00733cr/et": "x s3cr/et y"}`))
	if want := `{"[secret]":"x [secret] y","a":["[secret]","[secret]",2.50]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, err := range []error{errors.New("bad s3cr/et"), approval.Errorf(approval.CodeFailed, "bad s3cr/et")} {
		if got := c.RedactError(err); got.Error() != "bad [secret]" || approval.CodeOf(got) != approval.CodeOf(err) {
			t.Errorf("got %#v from %#v", got, err)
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

func TestABadSchemaIsAMistakeWithItsKey(t *testing.T) {
	_, err := CompileSchema([]byte(`{"properties":{"a":{"type":"text"}}}`))
	const want = "properties.a.type"
	if m, ok := errors.AsType[*Mistake](err); !ok || strings.Join(m.Key, ".") != want {
		t.Errorf("got %#v, want a Mistake at %s", err, want)
	}
}
