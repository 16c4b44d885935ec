package actions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/assent/assent/approval"
)

// maxProblems bounds how many faults one refusal lists.
const maxProblems = 5

var english = message.NewPrinter(language.English)

// Schema is a compiled JSON Schema for a tool's arguments.
type Schema struct {
	// Source is the schema as agents see it.
	Source   json.RawMessage
	compiled *jsonschema.Schema
	// foreign is set if neither Assent nor the operator wrote it.
	foreign bool
}

// CompileSchema compiles a schema, with formats asserted and no outside references.
func CompileSchema(source []byte) (*Schema, error) { return compileSchema(source, nil) }

func compileSchema(source []byte, uncheckedFormats []string) (*Schema, error) {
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
			return nil, mistakeAt(leaves(failure)[0])
		}
	}
	return &Schema{Source: source, compiled: compiled}, err
}

// Decode parses arguments strictly, validates them, and stores them in the struct at dst.
func (s *Schema) Decode(arguments []byte, dst any) error {
	object, err := s.parse(arguments)
	if err != nil {
		return err
	}
	canonical, err := approval.Encode(object)
	if err == nil {
		err = json.Unmarshal(canonical, dst)
	}
	if err != nil {
		return invalid("The arguments cannot be read: %v.", err)
	}
	return nil
}

func (s *Schema) parse(arguments []byte) (map[string]any, error) {
	object, err := parseArguments(arguments)
	if err != nil {
		return nil, err
	}
	return object, s.validate(object)
}

func (s *Schema) validate(object map[string]any) (err error) {
	defer catchSlowPattern(&err)
	failure, ok := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(object))
	if !ok {
		return nil
	}
	found := leaves(failure)
	// A branch that fails leaves even its declared keys unevaluated.
	if others := slices.DeleteFunc(slices.Clone(found), isUnevaluated); len(others) > 0 {
		found = others
	}
	code, problems := approval.CodeInvalidInput, []string{}
	for _, leaf := range found {
		switch leaf.ErrorKind.(type) {
		case *kind.MaxItems, *kind.MaxLength:
			code = approval.CodeLimitExceeded
		}
		problems = append(problems, s.explain(leaf))
	}
	slices.Sort(problems) // the validator walks maps in random order
	if problems = slices.Compact(problems); len(problems) > maxProblems {
		problems = append(problems[:maxProblems], fmt.Sprintf("and %d more", len(problems)-maxProblems))
	}
	return approval.Errorf(code, "The arguments do not fit the schema: %s.", strings.Join(problems, "; "))
}

func isUnevaluated(e *jsonschema.ValidationError) bool {
	return strings.HasSuffix(e.SchemaURL, "/unevaluatedProperties")
}

func leaves(e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(e.Causes) == 0 {
		return []*jsonschema.ValidationError{e}
	}
	var all []*jsonschema.ValidationError
	for _, cause := range e.Causes {
		all = append(all, leaves(cause)...)
	}
	return all
}

// mistakeAt places a validator's complaint about something that the operator wrote.
func mistakeAt(e *jsonschema.ValidationError) *Mistake {
	m := &Mistake{Problem: e.ErrorKind.LocalizedString(english)}
	for _, key := range e.InstanceLocation {
		if i, err := strconv.Atoi(key); err == nil {
			key = strconv.Itoa(i + 1) // lists in the config count from 1
		}
		m.Key = append(m.Key, key)
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Type:
		if k.Got == "number" && slices.Contains(k.Want, "string") {
			m.Problem += "; put the value in quotes"
		}
	case *kind.AdditionalProperties:
		m.Key, m.Problem = append(m.Key, k.Properties[0]), "the operation has no such argument"
	}
	return m
}

func (s *Schema) explain(e *jsonschema.ValidationError) string {
	var text string
	switch k := e.ErrorKind.(type) {
	case *kind.MaxItems:
		text = fmt.Sprintf("%d items are more than the limit of %d", k.Got, k.Want)
	case *kind.MaxLength:
		text = fmt.Sprintf("%d characters are more than the limit of %d", k.Got, k.Want)
	case *kind.FalseSchema:
		text = "the schema does not allow this here"
	default:
		text = Clip(k.LocalizedString(english), 300)
	}
	if len(e.InstanceLocation) > 0 {
		return Clip(strings.Join(e.InstanceLocation, "."), 100) + ": " + text
	}
	if _, ok := e.ErrorKind.(*kind.AdditionalProperties); ok && len(s.compiled.Properties) > 0 {
		text += " (the arguments are " + strings.Join(slices.Sorted(maps.Keys(s.compiled.Properties)), ", ") + ")"
	}
	return text
}
