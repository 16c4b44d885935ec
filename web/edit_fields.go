package web

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
)

// The edit form has two fields for each argument: its text, and a hash of the text that the form started with.
const fieldPrefix, startPrefix = "arg.", "was."

// editView is the data of the edit page.
type editView struct {
	approval.Dossier
	fields []editField
	// problems are the reasons for a refusal that concern no one field.
	problems []string
}

// editField is an argument on the edit form.
type editField struct {
	approval.Field
	id string
	// text is what the field holds: what the person typed, or else Value.
	text string
	// advice says what is wrong with that text.
	advice string
	// changedMeanwhile is set if Value is not what the person's form started with.
	changedMeanwhile bool
}

func (v editView) refused() bool {
	return v.problems != nil || slices.ContainsFunc(v.fields, func(f editField) bool { return f.advice != "" })
}

// label returns the schema's title for the argument, or else its name as words.
func (f editField) label() string { return cmp.Or(f.Title, legible.Words(f.Name)) }

// hint returns the argument's description, and how to type it.
func (f editField) hint() string {
	parts := []string{f.Description}
	if f.Lines {
		parts = append(parts, "One on each line.")
	}
	if f.Optional && f.Default != "" {
		parts = append(parts, "If left empty, it is "+f.Default+".")
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// showsValue reports whether the request's own value is shown as well as the text.
func (f editField) showsValue() bool {
	return f.changedMeanwhile || f.advice != "" && f.Value != "" && f.fitsOneLine()
}

func (f editField) fitsOneLine() bool {
	return f.OneLine && !strings.ContainsAny(f.Value+f.text, "\r\n")
}

// attributes returns what every kind of control has: its names, and the texts that describe it.
func (f editField) attributes() templ.Attributes {
	attributes := templ.Attributes{"id": f.id, "name": fieldPrefix + f.Name, "autocomplete": "off"}
	var describedBy []string
	if f.hint() != "" {
		describedBy = append(describedBy, f.id+"-hint")
	}
	if f.advice != "" {
		describedBy = append(describedBy, f.id+"-error")
		attributes["aria-invalid"] = "true"
	}
	if f.showsValue() {
		describedBy = append(describedBy, f.id+"-present")
	}
	if describedBy != nil {
		attributes["aria-describedby"] = strings.Join(describedBy, " ")
	}
	return attributes
}

// options returns a select's values: the choices, the field's text if it is none of them, and "" to clear it.
func (f editField) options() []string {
	options := f.Choices
	if !slices.ContainsFunc(options, f.holds) {
		options = slices.Concat([]string{f.text}, options)
	}
	if f.Optional && !slices.Contains(options, "") {
		options = slices.Concat([]string{""}, options)
	}
	return options
}

func (f editField) holds(text string) bool {
	return approval.FormText(text) == approval.FormText(f.text)
}

// rows returns the height of a text area, for browsers that do not fit it to its content.
func (f editField) rows() int {
	const columns, most = 60, 16
	rows := 1
	for line := range strings.Lines(approval.FormText(f.text)) {
		rows += 1 + utf8.RuneCountInString(line)/columns
	}
	return min(max(rows, 2), most)
}

// textHash returns a short hash of a field's text, which is the same once a browser has sent that text back.
func textHash(text string) string {
	sum := sha256.Sum256([]byte(approval.FormText(text)))
	return fmt.Sprintf("%x", sum[:12])
}

// editedValues returns the arguments in a form that the person has changed, by name.
func editedValues(form url.Values) map[string]string {
	values := map[string]string{}
	for key := range form {
		name, ok := strings.CutPrefix(key, fieldPrefix)
		if ok && textHash(form.Get(key)) != form.Get(startPrefix+name) {
			values[name] = form.Get(key)
		}
	}
	return values
}

// newEditView returns the form for a request's present plan, with the changes from a form that was not saved.
// A field that the person left alone has its present value, so that saving does not undo somebody else's edit.
func newEditView(d approval.Dossier, form url.Values, refusal error) editView {
	v := editView{Dossier: d}
	var advice map[string]string
	if e, ok := errors.AsType[*approval.Error](refusal); ok {
		advice = maps.Clone(e.Advice)
		if len(advice) == 0 {
			v.problems = []string{e.Message} // its next step is for the agent
		}
	}
	typed := editedValues(form)
	for i, editable := range d.Plan.Editable {
		f := editField{Field: editable, id: fmt.Sprint("field-", i), text: editable.Value, advice: advice[editable.Name]}
		if text, ok := typed[f.Name]; ok {
			f.text = text
		}
		f.changedMeanwhile = form.Has(startPrefix+f.Name) && form.Get(startPrefix+f.Name) != textHash(f.Value)
		v.fields = append(v.fields, f)
		delete(advice, f.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(advice)) {
		v.problems = append(v.problems, fmt.Sprintf("With these values, %s is not accepted, and it cannot be edited here.", name))
	}
	return v
}
