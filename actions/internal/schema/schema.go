package schema

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Schema is a compiled JSON Schema for a tool's arguments.
type Schema struct {
	// Source is the schema as agents see it.
	Source   json.RawMessage
	compiled *jsonschema.Schema
	// imported is set if an upstream server wrote the schema.
	imported bool
}

// Compile compiles a schema, with formats asserted and no outside references.
func Compile(source []byte) (*Schema, error) { return compile(source, nil) }

func compile(source []byte, uncheckedFormats []string) (*Schema, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	const name = "assent:arguments"
	c := jsonschema.NewCompiler()
	c.AssertFormat()
	for _, format := range uncheckedFormats {
		c.RegisterFormat(&jsonschema.Format{Name: format, Validate: func(any) error { return nil }})
	}
	c.UseRegexpEngine(compilePattern)
	c.UseLoader(jsonschema.SchemeURLLoader{})
	if err := c.AddResource(name, doc); err != nil {
		return nil, err
	}
	compiled, err := c.Compile(name)
	if e, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](e.Err); ok {
			return nil, configError(leafErrors(failure)[0])
		}
	}
	return &Schema{Source: source, compiled: compiled}, err
}
