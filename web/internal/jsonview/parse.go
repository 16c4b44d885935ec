package jsonview

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/approval"
)

// JSON with more values is shown as its source, since its markup would be many times its size. So is
// whatever lies deeper than a phone has room to indent.
const maxValues, maxDepth = 20_000, 10

var errTooMany = errors.New("too many values")

// Parse reads JSON that will be sent. Its labelled fields come first, and then those such as id and
// name. What it cannot lay out comes back as a Source.
func Parse(data []byte, labels []approval.Label) Value {
	return newParser(labels, false).parse(data, "", 0)
}

// ParseReceived is like Parse, for JSON that Assent was told. Labels do not reorder its fields, and a
// text that holds a JSON object or list is read too.
func ParseReceived(data []byte, labels []approval.Label) Value {
	return newParser(labels, true).parse(data, "", 0)
}

type parser struct {
	labels   labelIndex
	received bool
	values   int
}

func newParser(labels []approval.Label, received bool) *parser {
	return &parser{labels: indexLabels(labels), received: received}
}

// parse reads one whole JSON text. prefix is the start of its fields' paths.
func (p *parser) parse(data []byte, prefix string, depth int) Value {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	v, err := p.read(dec, prefix, depth)
	_, end := dec.ReadToken()
	if err != nil || !errors.Is(end, io.EOF) {
		return Value{Kind: Source, Text: string(data), Received: p.received}
	}
	return v
}

func (p *parser) read(dec *jsontext.Decoder, prefix string, depth int) (v Value, err error) {
	p.values++
	kind := dec.PeekKind()
	switch {
	case p.values > maxValues:
		return v, errTooMany
	case kind == '"':
		v, err = p.readText(dec, prefix, depth)
	case kind == '{' && depth < maxDepth:
		v, err = p.readGroup(dec, prefix, depth)
	case kind == '[' && depth < maxDepth:
		v, err = p.readList(dec, prefix, depth)
	default:
		var source jsontext.Value
		source, err = dec.ReadValue()
		v = Value{Kind: Literal, Text: string(source)}
		if kind == '{' || kind == '[' {
			v.Kind = Source
		}
	}
	v.Received = p.received
	return v, err
}

func (p *parser) readText(dec *jsontext.Decoder, prefix string, depth int) (Value, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return Value{}, err
	}
	text := token.String()
	if p.received && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		if inner := p.parse([]byte(text), prefix, depth); inner.Kind != Source {
			return inner, nil
		}
	}
	return NewText(text), nil
}

func (p *parser) readGroup(dec *jsontext.Decoder, prefix string, depth int) (Value, error) {
	v := Value{Kind: Group}
	_, _ = dec.ReadToken() // the brace that was peeked at
	for dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		if err != nil {
			return v, err
		}
		field := Field{Key: token.String()}
		field.Value, err = p.read(dec, pathOf(prefix, field.Key)+".", depth+1)
		if err != nil {
			return v, err
		}
		v.Fields = append(v.Fields, field)
	}
	if v.Fields == nil {
		v = Value{Kind: Remark, Text: "no fields"}
	}
	p.labels.label(prefix, v.Fields)
	namesFirst(v.Fields)
	if !p.received {
		p.labels.order(prefix, v.Fields)
	}
	_, err := dec.ReadToken()
	return v, err
}

func (p *parser) readList(dec *jsontext.Decoder, prefix string, depth int) (Value, error) {
	v := Value{Kind: List}
	_, _ = dec.ReadToken() // the bracket that was peeked at
	for dec.PeekKind() != ']' {
		item, err := p.read(dec, prefix, depth+1)
		if err != nil {
			return v, err
		}
		v.Items = append(v.Items, item)
	}
	if v.Items == nil {
		v = Value{Kind: Remark, Text: "empty list"}
	}
	_, err := dec.ReadToken()
	return v, err
}
