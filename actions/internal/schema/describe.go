package schema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// ClosedArguments returns the names of all arguments, or nil if the schema allows undeclared ones too.
func (s *Schema) ClosedArguments() []string {
	if s.compiled.AdditionalProperties != false || len(s.compiled.PatternProperties) > 0 {
		return nil
	}
	return append([]string{}, s.Declared()...)
}

// Declared returns the names of the arguments under the schema's properties, sorted.
func (s *Schema) Declared() []string { return slices.Sorted(maps.Keys(s.compiled.Properties)) }

// Argument is what a schema says about one top-level argument.
type Argument struct {
	Description string
	// Enum has the allowed values, or is nil if the argument has no enum.
	Enum []any
	// AllowsText is set if the argument may be a string, and ItemsAllowText if the items of its list may.
	AllowsText, ItemsAllowText bool

	types []string
}

// Argument describes the named argument. It returns the zero Argument for one that is not declared.
func (s *Schema) Argument(name string) Argument {
	property := s.compiled.Properties[name]
	if property == nil {
		return Argument{}
	}
	argument := Argument{
		Description:    property.Description,
		AllowsText:     allowsText(property),
		ItemsAllowText: allowsText(property.Items2020),
		types:          typesOf(property),
	}
	if property.Enum != nil {
		argument.Enum = append([]any{}, property.Enum.Values...)
	}
	return argument
}

// IsOnly reports whether the argument is declared with this JSON type and no other.
func (a Argument) IsOnly(jsonType string) bool { return slices.Equal(a.types, []string{jsonType}) }

// allowsText reports whether a schema, its reference or one of its branches allows a string.
func allowsText(s *jsonschema.Schema) bool {
	if s == nil {
		return false
	}
	isText := func(value any) bool { _, ok := value.(string); return ok }
	return slices.Contains(typesOf(s), "string") || s.Enum != nil && slices.ContainsFunc(s.Enum.Values, isText) ||
		s.Ref != nil && slices.Contains(typesOf(s.Ref), "string") ||
		slices.ContainsFunc(s.AnyOf, func(branch *jsonschema.Schema) bool { return slices.Contains(typesOf(branch), "string") })
}

// typesOf returns the JSON types that a schema names.
func typesOf(schema *jsonschema.Schema) []string {
	if schema == nil || schema.Types == nil {
		return nil
	}
	return schema.Types.ToStrings()
}
