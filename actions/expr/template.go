package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const opening, closing = "${{", "}}"

var (
	reference       = regexp.MustCompile(`^steps\.[a-z][a-z0-9_]*\.result(\.[\w-]+|\[\d+\])+$`)
	mistypedOpening = regexp.MustCompile(`(\$\{|\{\{)\s*(args|lookups|steps)\.`)
	errNotScalar    = errors.New("it is not a string, number or boolean, so it cannot be made into text")
)

// Template is text with expressions in it.
type Template []Part

// Part is a piece of a Template. One of its fields is set.
type Part struct {
	Text string
	Expr *Expr
	// Reference is steps.NAME.result.FIELD, which has no value until that step has run.
	Reference string
}

// Template compiles text. An expression ends at the first }} before which it parses, so that it
// can hold braces of its own.
func (s *Scope) Template(text string) (t Template, err error) {
	for text != "" {
		literal, rest, found := strings.Cut(text, opening)
		if typo := mistypedOpening.FindString(literal); typo != "" {
			return nil, fmt.Errorf("%s… would be sent as it stands; an expression is written ${{ args.name }}", typo)
		}
		if literal != "" {
			t = append(t, Part{Text: literal})
		}
		if !found {
			break
		}
		end := s.expressionEnd(rest)
		if end < 0 {
			return nil, fmt.Errorf("%s has no %s after it", opening, closing)
		}
		source := strings.TrimSpace(rest[:end])
		part := Part{Reference: source}
		if !reference.MatchString(source) {
			part.Expr, err = s.Compile(source)
			if err != nil && strings.Contains(err.Error(), "undeclared reference to 'steps") {
				return nil, fmt.Errorf("in %s: a step's result can only be copied, as steps.NAME.result.FIELD with nothing around it", source)
			}
			if err != nil {
				return nil, err
			}
			part.Reference = ""
		}
		t = append(t, part)
		text = rest[end+len(closing):]
	}
	return t, nil
}

// expressionEnd returns the index of the }} that ends an expression, or -1. If nothing parses it returns the
// first }}, so that the compiler can say what is wrong before it.
func (s *Scope) expressionEnd(text string) int {
	for i := range text {
		if strings.HasPrefix(text[i:], closing) {
			if _, issues := s.env.Parse(text[:i]); issues.Err() == nil || reference.MatchString(strings.TrimSpace(text[:i])) {
				return i
			}
		}
	}
	return strings.Index(text, closing)
}

// Literal reports whether the template is only text.
func (t Template) Literal() bool { return len(t) == 0 || len(t) == 1 && t[0].Text != "" }

// Value evaluates the template. An expression alone keeps its type. Among text, each must be a
// string, number or boolean, and goes through escape, if that is not nil.
func (t Template) Value(value func(Part) (any, error), escape func(string) (string, error)) (any, error) {
	if len(t) == 1 && !t.Literal() {
		return value(t[0])
	}
	var out strings.Builder
	for _, part := range t {
		if part.Text != "" {
			out.WriteString(part.Text)
			continue
		}
		v, err := value(part)
		if errors.Is(err, ErrAbsent) {
			v = "" // which escape may refuse
		} else if err != nil {
			return nil, err
		}
		text, ok := Scalar(v)
		if !ok {
			return nil, &Failure{part.String(), errNotScalar}
		}
		if escape != nil {
			if text, err = escape(text); err != nil {
				return nil, err
			}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// Text evaluates a template that has no references, as text.
func (t Template) Text(vars Vars, escape func(string) (string, error)) (string, error) {
	value, err := t.Value(func(p Part) (any, error) { return p.Expr.Eval(vars) }, escape)
	if errors.Is(err, ErrAbsent) {
		return "", nil
	}
	text, ok := Scalar(value)
	if err == nil && !ok {
		err = &Failure{t[0].String(), errNotScalar}
	}
	return text, err
}

func (p Part) String() string {
	if p.Expr != nil {
		return p.Expr.Source
	}
	return p.Text + p.Reference
}
