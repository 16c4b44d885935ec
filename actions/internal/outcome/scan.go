package outcome

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/actions/expr"
)

const (
	// maxValue bounds a field's value that is decoded, and maxFields how many are kept of one object.
	maxValue, maxFields = 64 << 10, 64
	// maxLine bounds how much of a plain text is looked at.
	maxLine = 4096
)

// errorLine matches plain text that is an error message.
var errorLine = regexp.MustCompile(`(?i)^\s*error(:| (executing|calling) tool\b)`)

// Purpose says why a reply was asked for.
type Purpose int

const (
	// Step is an effect. Whatever its reply says of an error may be about the effect.
	Step Purpose = iota
	// Lookup is a read. It may well return the record of something else that failed.
	Lookup
)

// Report is what Scan found in a reply that looks successful.
type Report struct {
	// Error has the provider's words for an error, or is empty. No value in it is cut, so its
	// secrets can still be recognised and blanked out.
	Error string
	// Unfinished is set if the reply is JSON that ends early, so that an error may be in the rest.
	Unfinished bool
}

// Scan looks for the usual ways of reporting an error: in the top-level fields of a JSON object, or
// of each object in a list. It holds one value at a time, so a body may be larger than what is kept of it.
func Scan(body io.Reader, purpose Purpose) Report {
	buffered := bufio.NewReaderSize(body, maxLine)
	start, _ := buffered.Peek(maxLine) // a shorter body is all there
	if purpose == Step && errorLine.Match(start) {
		if len(start) == maxLine {
			return Report{Error: "an error message that is too long to quote"}
		}
		return Report{Error: strings.TrimSpace(string(start))}
	}

	dec := jsontext.NewDecoder(buffered, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for { // a body may have one value on each line
		var errorText string
		var err error
		switch dec.PeekKind() {
		case '{':
			errorText, err = scanObject(dec, purpose)
		case '[':
			errorText, err = scanList(dec, purpose)
		default:
			return Report{}
		}
		if errorText != "" {
			return Report{Error: errorText}
		}
		if err != nil {
			_, notJSON := errors.AsType[*jsontext.SyntacticError](err)
			return Report{Unfinished: !notJSON || errors.Is(err, io.ErrUnexpectedEOF)}
		}
	}
}

// scanList returns the error text of the first item that reports an error.
func scanList(dec *jsontext.Decoder, purpose Purpose) (errorText string, err error) {
	_, err = dec.ReadToken()
	for err == nil && errorText == "" {
		switch dec.PeekKind() {
		case ']':
			_, err = dec.ReadToken()
			return "", err
		case '{':
			errorText, err = scanObject(dec, purpose)
		default:
			err = dec.SkipValue()
		}
	}
	return errorText, err
}

// scanObject returns the error text of an object that reports an error, even one that breaks off after that.
func scanObject(dec *jsontext.Decoder, purpose Purpose) (errorText string, err error) {
	o := object{inList: dec.StackDepth() > 0}
	_, err = dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' {
		err = o.readField(dec)
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	if o.reportsError(purpose) {
		return o.errorText(), err
	}
	return "", err
}

// readField reads one member of an object, and keeps it if it is one of errorFields.
func (o *object) readField(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	f := field{name: token.String()}
	key := normalize(f.name)
	o.hasID = o.hasID || key == "id"
	o.isRPC = o.isRPC || key == "jsonrpc" || key == "result" && dec.PeekKind() == 'n'

	var known bool
	f.errorField, known = errorFields[key]
	if !known || len(o.fields) == maxFields {
		return dec.SkipValue()
	}
	data, err := dec.ReadValue()
	if err != nil {
		return err
	}
	f.value = "(too long to quote)"
	if len(data) <= maxValue {
		f.value, err = expr.Decode(data)
	}
	o.fields = append(o.fields, f)
	return err
}
