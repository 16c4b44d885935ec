package actions

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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
	// maxInvisible bounds the page, on which each is spelled out in some twenty bytes.
	maxInvisible = 100_000
)

// hugeExponent is as costly as that many digits.
var hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9]\d{3}`)

// parser counts the values and the invisible characters that it reads.
type parser struct {
	*jsontext.Decoder
	values, invisible int
}

func (p *parser) text(token jsontext.Token) (string, error) {
	text := token.String()
	for _, hidden := range legible.Pieces(text, true) {
		if !hidden {
			continue
		}
		if p.invisible++; p.invisible > maxInvisible {
			return "", approval.Errorf(approval.CodeLimitExceeded, "The arguments hold more than the limit of %d invisible or control characters.", maxInvisible)
		}
	}
	return text, nil
}

// parseArguments reads a JSON object so that every later reader finds the same values in it. It
// refuses what parsers disagree on (repeated keys, keys that differ only in case, invalid
// Unicode), and keeps numbers as their digits.
func parseArguments(data []byte) (map[string]any, error) {
	if trimmed := bytes.TrimSpace(data); len(trimmed) == 0 || string(trimmed) == "null" {
		return map[string]any{}, nil
	}
	dec := &parser{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	value, err := readValue(dec)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, invalid("The arguments are not strict JSON: %v%s.", syntax.Err, at(syntax.JSONPointer))
	} else if err != nil {
		return nil, err
	}
	object, ok := value.(map[string]any)
	if _, err := dec.ReadToken(); !ok || !errors.Is(err, io.EOF) {
		return nil, invalid("The arguments must be one JSON object.")
	}
	return object, nil
}

func readValue(dec *parser) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	if dec.StackDepth() > MaxDepth {
		return nil, approval.Errorf(approval.CodeLimitExceeded, "The arguments nest deeper than the limit of %d levels.", MaxDepth)
	}
	if dec.values++; dec.values > maxValues {
		return nil, approval.Errorf(approval.CodeLimitExceeded, "The arguments hold more than the limit of %d values.", maxValues)
	}
	switch token.Kind() {
	case '{':
		return readObject(dec)
	case '[':
		return readArray(dec)
	case '"':
		return dec.text(token)
	case '0':
		digits := token.String()
		if len(digits) > maxNumber || hugeExponent.MatchString(digits) {
			return nil, approval.Errorf(approval.CodeLimitExceeded, "A number%s is past the limit of %d characters, or of 3 digits in its exponent.", at(dec.StackPointer()), maxNumber)
		}
		return json.Number(digits), nil
	case 'n':
		return nil, nil
	default:
		return token.Bool(), nil
	}
}

func readObject(dec *parser) (map[string]any, error) {
	object, spellings := map[string]any{}, map[string]string{}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		key, err := dec.text(token)
		if err != nil {
			return nil, err
		}
		folded := strings.ToUpper(strings.ToLower(key)) // both ways, so that K (kelvin) and ſ fold too
		if other, ok := spellings[folded]; ok {
			return nil, invalid("The keys %q and %q differ only in case.", Clip(other, 60), Clip(key, 60))
		}
		spellings[folded] = key
		if object[key], err = readValue(dec); err != nil {
			return nil, err
		}
	}
	_, err := dec.ReadToken()
	return object, err
}

func readArray(dec *parser) ([]any, error) {
	array := []any{}
	for dec.PeekKind() != ']' {
		value, err := readValue(dec)
		if err != nil {
			return nil, err
		}
		array = append(array, value)
	}
	_, err := dec.ReadToken()
	return array, err
}

func at(pointer jsontext.Pointer) string {
	if pointer == "" {
		return ""
	}
	return " at " + Clip(string(pointer), 100)
}

func invalid(format string, args ...any) error {
	return approval.Errorf(approval.CodeInvalidInput, format, args...)
}
