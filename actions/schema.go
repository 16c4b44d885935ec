package actions

import (
	"encoding/json"
	"errors"

	"github.com/assent/assent/actions/internal/keypath"
	"github.com/assent/assent/actions/internal/schema"
)

// MaxDepth is how far arguments may nest.
const MaxDepth = schema.MaxDepth

// Schema is a compiled JSON Schema for a tool's arguments.
type Schema struct {
	// Source is the schema as agents see it.
	Source   json.RawMessage
	compiled *schema.Schema
}

// CompileSchema compiles a schema, with formats asserted and no outside references.
func CompileSchema(source []byte) (*Schema, error) {
	compiled, err := schema.Compile(source)
	if _, hasKey := errors.AsType[*keypath.Error](err); hasKey {
		return nil, under(err)
	}
	if err != nil {
		return nil, err
	}
	return exportSchema(compiled), nil
}

// exportSchema wraps a schema for use outside this package.
func exportSchema(s *schema.Schema) *Schema { return &Schema{Source: s.Source, compiled: s} }

// Decode parses arguments strictly, validates them, and stores them in the struct at dst.
func (s *Schema) Decode(arguments []byte, dst any) error { return s.compiled.Decode(arguments, dst) }
