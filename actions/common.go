package actions

import (
	"encoding/json"
	"maps"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// commonArguments are those that every action takes. They are for Assent, and reach no connector.
var commonArguments = map[string]json.RawMessage{
	"agent_note": json.RawMessage(`{"type":"string","maxLength":10000,"description":"Why you ask, for the approver. Shown as your unverified claim."}`),
	"repeat_of":  json.RawMessage(`{"type":"string","maxLength":64,"description":"Only to do a finished request again on purpose: its request_id, with the same arguments."}`),
}

var commonSchema = func() *Schema {
	properties, _ := approval.Encode(commonArguments)
	schema, err := CompileSchema([]byte(`{"properties":` + string(properties) + `}`))
	if err != nil {
		panic(err)
	}
	return schema
}()

// withCommonArguments returns a schema that shows them to agents, and still checks only the others.
func (s Schema) withCommonArguments() (_ *Schema, err error) {
	doc, _ := expr.Decode(s.Source)
	root, _ := doc.(map[string]any)
	own, _ := root["properties"].(map[string]any)
	properties := map[string]any{}
	for name, schema := range commonArguments {
		if own[name] != nil {
			return nil, Mistakef("properties."+name, "every action has this argument already, so it cannot be one of its own too")
		}
		properties[name] = schema
	}
	maps.Copy(properties, own)
	root["properties"] = properties
	s.Source, err = approval.Encode(root)
	return &s, err
}

// takeCommonArguments removes them from an agent's arguments.
func takeCommonArguments(object map[string]any) (note, repeatOf string, err error) {
	err = commonSchema.validate(object)
	note, _ = object["agent_note"].(string)
	repeatOf, _ = object["repeat_of"].(string)
	maps.DeleteFunc(object, func(name string, _ any) bool { return commonArguments[name] != nil })
	return note, repeatOf, err
}
