package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/actions/internal/clip"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
)

const (
	// MaxDepth is how far arguments may nest.
	MaxDepth = 64
	// maxNumber bounds a number's digits, because exact arithmetic on it takes quadratic time.
	maxNumber = 256
	// maxValues bounds the time and memory of validation, which grow faster than the bytes.
	maxValues = 100_000
	// maxInvisible bounds the size of the page, which spells out each invisible character in some twenty bytes.
	maxInvisible = 100_000
)

// hugeExponent matches an exponent of four digits or more, which costs as much as that many digits.
var hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9]\d{3}`)

// parser reads arguments, and counts their values and invisible characters against the limits.
type parser struct {
	*jsontext.Decoder
	values, invisible int
}

// readText returns a key or a string, and counts its invisible characters.
func (p *parser) readText(token jsontext.Token) (string, error) {
	text := token.String()
	for _, hidden := range legible.Pieces(text, true) {
		if !hidden {
			continue
		}
		p.invisible++
		if p.invisible > maxInvisible {
			return "", approval.Errorf(approval.CodeLimitExceeded, "The arguments hold more than the limit of %d invisible or control characters.", maxInvisible)
		}
	}
	return text, nil
}

// ParseArguments reads a JSON object so that every later reader finds the same values in it. It
// refuses what parsers disagree on (repeated keys, keys that differ only in case, invalid
// Unicode), and keeps numbers as their digits.
func ParseArguments(data []byte) (map[string]any, error) {
	if trimmed := bytes.TrimSpace(data); len(trimmed) == 0 || string(trimmed) == "null" {
		return map[string]any{}, nil
	}
	p := &parser{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	value, err := p.readValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, invalid("The arguments are not strict JSON: %v%s.", syntax.Err, location(syntax.JSONPointer))
	}
	if err != nil {
		return nil, err
	}
	object, ok := value.(map[string]any)
	_, err = p.ReadToken()
	if !ok || !errors.Is(err, io.EOF) {
		return nil, invalid("The arguments must be one JSON object.")
	}
	return object, nil
}

func (p *parser) readValue() (any, error) {
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	if p.StackDepth() > MaxDepth {
		return nil, approval.Errorf(approval.CodeLimitExceeded, "The arguments nest deeper than the limit of %d levels.", MaxDepth)
	}
	p.values++
	if p.values > maxValues {
		return nil, approval.Errorf(approval.CodeLimitExceeded, "The arguments hold more than the limit of %d values.", maxValues)
	}
	switch token.Kind() {
	case '{':
		return p.readObject()
	case '[':
		return p.readArray()
	case '"':
		return p.readText(token)
	case '0':
		digits := token.String()
		if len(digits) > maxNumber || hugeExponent.MatchString(digits) {
			return nil, approval.Errorf(approval.CodeLimitExceeded, "A number%s is past the limit of %d characters, or of 3 digits in its exponent.", location(p.StackPointer()), maxNumber)
		}
		return json.Number(digits), nil
	case 'n':
		return nil, nil
	default:
		return token.Bool(), nil
	}
}

func (p *parser) readObject() (map[string]any, error) {
	object, spellings := map[string]any{}, map[string]string{}
	for p.PeekKind() != '}' {
		token, err := p.ReadToken()
		if err != nil {
			return nil, err
		}
		key, err := p.readText(token)
		if err != nil {
			return nil, err
		}
		folded := strings.ToUpper(strings.ToLower(key)) // both ways, so that K (kelvin) and ſ fold too
		if other, ok := spellings[folded]; ok {
			return nil, invalid("The keys %q and %q differ only in case.", clip.Text(other, 60), clip.Text(key, 60))
		}
		spellings[folded] = key
		if object[key], err = p.readValue(); err != nil {
			return nil, err
		}
	}
	_, err := p.ReadToken()
	return object, err
}

func (p *parser) readArray() ([]any, error) {
	array := []any{}
	for p.PeekKind() != ']' {
		value, err := p.readValue()
		if err != nil {
			return nil, err
		}
		array = append(array, value)
	}
	_, err := p.ReadToken()
	return array, err
}

// location returns " at " and a place in the arguments, or "" for the top level.
func location(pointer jsontext.Pointer) string {
	if pointer == "" {
		return ""
	}
	return " at " + clip.Text(string(pointer), 100)
}

func invalid(format string, args ...any) error {
	return approval.Errorf(approval.CodeInvalidInput, format, args...)
}
