package actions

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/jsonvalue"
	"github.com/assent/assent/actions/internal/schema"
	"github.com/assent/assent/approval"
)

// maxEditable is the longest value that is offered for editing, in bytes.
const maxEditable = 100_000

// allowEditing records which arguments an approver may change.
func (a *Action) allowEditing(names []string) error {
	declared := a.input.Declared()
	for _, name := range names {
		if !slices.Contains(declared, name) {
			return fmt.Errorf("there is no argument %q; the arguments are: %s", name, strings.Join(declared, ", "))
		}
	}
	a.editable = jsonvalue.Union(nil, names)
	return nil
}

// editFormat is how a person types an argument.
type editFormat int

const (
	asJSON  editFormat = iota // a number, true or false, or anything with a structure
	asText                    // a string, as it is
	asLines                   // a list of strings, one on each line
)

// editFormatOf chooses the format for an argument. It goes by the value if there is one, since a schema can
// allow several types.
func editFormatOf(argument schema.Argument, value any) editFormat {
	list, isList := value.([]any)
	notALine := func(item any) bool {
		s, _ := item.(string)
		return s == "" || s != strings.TrimSpace(s) || strings.ContainsAny(s, "\r\n")
	}
	_, isText := value.(string)
	isEmpty := value == nil || isList && len(list) == 0
	switch {
	case isText, value == nil && argument.AllowsText:
		return asText
	case len(list) > 0 && !slices.ContainsFunc(list, notALine), isEmpty && argument.ItemsAllowText:
		return asLines
	}
	return asJSON
}

// write returns a value as the text of a form field.
func (format editFormat) write(value any) string {
	if value == nil {
		return ""
	}
	if text, ok := value.(string); ok && format == asText {
		return text
	}
	if list, ok := value.([]any); ok && format == asLines {
		var lines []string
		for _, item := range list {
			lines = append(lines, fmt.Sprint(item))
		}
		return strings.Join(lines, "\n")
	}
	data, _ := approval.Encode(value) // it was decoded from JSON
	return string(data)
}

// read returns the value of a form field's text. Blank text gives nil, which leaves the argument out.
func (format editFormat) read(text string) any {
	var lines []any
	switch {
	case strings.TrimSpace(text) == "":
		return nil
	case format == asText && strings.Contains(text, "\n"):
		return text
	case format == asText:
		return strings.TrimSpace(text)
	case format == asJSON:
		return json.RawMessage(text)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// fields describes the editable arguments, with their values.
func (a *Action) fields(arguments any) (fields []approval.Field) {
	for _, name := range a.editable {
		argument := a.input.Argument(name)
		value, _ := expr.At(arguments, []string{name})
		format := editFormatOf(argument, value)
		f := approval.Field{Name: name, Description: argument.Description, Value: format.write(value), Lines: format == asLines}
		if argument.Enum != nil {
			for _, choice := range argument.Enum {
				f.Choices = append(f.Choices, format.write(choice))
			}
		} else if argument.IsOnly("boolean") {
			f.Choices = []string{"true", "false"}
		}
		if len(f.Value) <= maxEditable {
			fields = append(fields, f)
		}
	}
	return fields
}

// normalizeLineBreaks makes every line break LF. A browser sends each as CRLF, which must not count as a
// change.
var normalizeLineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// amend returns the intent that results from an approver's edits, and what they changed. Edited values go
// through all the checks that the agent's own got.
func (a *Action) amend(plan *approval.Plan, values map[string]string) (intent approval.Intent, changes []approval.Difference, err error) {
	object, err := schema.ParseArguments(plan.Arguments)
	if err != nil {
		return intent, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		i := slices.IndexFunc(plan.Editable, func(f approval.Field) bool { return f.Name == name })
		if i < 0 {
			return intent, nil, approval.Errorf(approval.CodeForbidden, "%.60q cannot be edited.", name)
		}
		if !utf8.ValidString(values[name]) {
			return intent, nil, approval.Errorf(approval.CodeInvalidInput, "%s is not valid UTF-8.", name)
		}
		typed := normalizeLineBreaks.Replace(values[name])
		if typed == normalizeLineBreaks.Replace(plan.Editable[i].Value) {
			continue
		}
		value := editFormatOf(a.input.Argument(name), object[name]).read(typed)
		if raw, ok := value.(json.RawMessage); ok && !json.Valid(raw) {
			return intent, nil, approval.Errorf(approval.CodeInvalidInput, "%s must be written as in JSON: a number such as 12.5, with no comma or unit, or true or false.", name)
		}
		object[name] = value
		if value == nil {
			delete(object, name)
		}
	}
	arguments, err := approval.Encode(object)
	if err == nil {
		intent, err = a.parse(arguments)
	}
	if err != nil {
		return intent, nil, err
	}
	intent.Agent = plan.Agent
	intent.User = plan.User
	intent.Subject = plan.Subject
	intent.Groups = plan.Groups
	intent.Amends = plan
	was, _ := expr.Decode(plan.Arguments)
	now, _ := expr.Decode(intent.Arguments)
	for _, f := range plan.Editable {
		before, _ := expr.At(was, []string{f.Name})
		after, _ := expr.At(now, []string{f.Name})
		if d, differs := compare(before, after, ""); differs {
			d.Label = f.Name
			changes = append(changes, d)
		}
	}
	return intent, changes, nil
}
