package bridge

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/assent/assent/approval"
)

const (
	// maxLine is the server's limit on a call.
	maxLine    = 16 << 20
	maxOutline = 4 << 10
)

var (
	tooLarge = &failure{
		code: approval.CodeLimitExceeded, rpcCode: jsonrpc.CodeInvalidRequest,
		message: "The call is larger than the limit of 16 MiB. " + nothingDone, nextStep: "Ask for less, within that limit.",
	}
	notJSON   = &failure{rpcCode: jsonrpc.CodeParseError, message: "The line is not JSON. " + nothingDone, nextStep: oneMessagePerLine}
	notObject = &failure{rpcCode: jsonrpc.CodeInvalidRequest, message: "The line is a batch or a bare value. " + nothingDone, nextStep: oneMessagePerLine}
)

const oneMessagePerLine = "Send one JSON-RPC message on each line."

// messages yields a message for every line that is not blank. A line that cannot be sent has its failure set.
func messages(in io.Reader) iter.Seq2[*message, error] {
	return func(yield func(*message, error) bool) {
		r := bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
		for {
			line, top, err := readLine(r)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
				return
			}
			if len(line) > 0 && !yield(parse(line, top), nil) {
				return
			}
			if err != nil {
				return
			}
		}
	}
}

// readLine returns a line, cut somewhere past maxLine, and the outline of all of it.
func readLine(r *bufio.Reader) (line, top []byte, err error) {
	var o outline
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var chunk []byte
		chunk, err = r.ReadSlice('\n')
		o.add(chunk)
		if len(line) <= maxLine {
			line = append(line, bytes.TrimSuffix(chunk, []byte("\n"))...)
		}
	}
	if len(line) <= maxLine {
		line = bytes.TrimSpace(line)
	}
	return line, o.text, err
}

func parse(line, top []byte) *message {
	m := &message{line: line}
	switch {
	case len(line) > maxLine:
		m.failure, line = tooLarge, top
	case !json.Valid(line):
		m.failure, line = notJSON, top
	case line[0] != '{':
		m.failure = notObject
	}
	_ = json.Unmarshal(line, m) // the server says what else is wrong with it
	return m
}

// outline is a JSON object with everything nested in it emptied. It gives the id of a line that is
// too large or broken to parse, without which the host would wait in vain; some hosts put the id last.
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func (o *outline) add(chunk []byte) {
	for _, c := range chunk {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case c == '"':
			o.inString = !o.inString
		case o.inString:
			o.escaped = c == '\\'
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.text) < maxOutline {
			o.text = append(o.text, c)
		}
	}
}
