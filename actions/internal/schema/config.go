package schema

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/assent/assent/actions/internal/keypath"
	"github.com/assent/assent/approval"
)

// FromConfig checks, closes and compiles a schema that the operator wrote.
func FromConfig(source json.RawMessage) (*Schema, error) {
	root, err := ParseArguments(source)
	if err != nil {
		return nil, errors.New("expected a JSON Schema, such as {type: object, properties: {order: {type: string}}}")
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf", "$ref"} {
		if root[key] != nil {
			return nil, keypath.Errorf(key, "some MCP hosts refuse this at the top of a schema; list the arguments under properties")
		}
	}
	if draft, ok := root["$schema"].(string); ok && !strings.Contains(draft, "/2020-12/") {
		return nil, keypath.Errorf("$schema", "the schema is read as draft 2020-12; remove this line")
	}
	if root["type"] != nil && root["type"] != "object" {
		return nil, keypath.Errorf("type", "a tool's arguments are an object; write type: object")
	}
	root["type"] = "object"
	if root["properties"] == nil {
		root["properties"] = map[string]any{}
	}
	if err := (closer{root: root, strict: true}).walk(root, true, true); err != nil {
		return nil, err
	}
	if _, ok := root["properties"].(map[string]any); !ok {
		return nil, keypath.Errorf("properties", "expected each argument's name with its schema")
	}
	closed, err := approval.Encode(root)
	if err != nil {
		return nil, err
	}
	schema, err := Compile(closed)
	if err != nil {
		return nil, err
	}
	for name, property := range schema.compiled.Properties {
		if property.Default != nil && property.Validate(*property.Default) != nil {
			return nil, keypath.Under(errors.New("it does not fit the argument's own schema; if it is text, put it in quotes"), "properties", name, "default")
		}
	}
	return schema, nil
}
