package yamlstrict

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	// maxExpanded bounds the memory of decoding, which aliases can make far more than the file's size.
	maxExpanded = 32 << 20
	maxDepth    = 64
)

// checkSize records a mistake if the document is too deep, or too large with its aliases written out.
func (d *Document) checkSize() {
	if n := overflow(d.Root, 0, 0, new(0)); n != nil {
		d.mistakeAt(n.Line, nil, "this goes past the limit of %d levels, or of %d MiB with every alias and key written out; look for an alias that repeats itself", maxDepth, maxExpanded>>20)
	}
}

// overflow returns the value at which a document becomes too deep or too large to decode, if there
// is one. Each value counts with the keys above it, since its line is kept under them.
func overflow(n *yaml.Node, depth, keys int, size *int) *yaml.Node {
	const overhead = 64
	value := cmp.Or(n.Alias, n)
	*size += overhead + keys + len(value.Value)
	if *size > maxExpanded || depth > maxDepth {
		return n
	}
	for i, child := range value.Content {
		key := 1
		if value.Kind == yaml.MappingNode {
			key += len(value.Content[i&^1].Value)
		}
		if last := overflow(child, depth+1, keys+key, size); last != nil {
			return last
		}
	}
	return nil
}

// specialSpace finds a no-break or other special space, as pasting from a web page leaves, where YAML needs a plain one.
var specialSpace = regexp.MustCompile(`(?m)(^[ -]*|:)[^\PZ ]|[^\PZ ]\z`)

const specialSpaceAdvice = "this has a no-break or other special space, which YAML takes for a letter; type a plain one, or put the text in quotes"

// syntaxError words the YAML library's error for an operator.
func syntaxError(name string, data []byte, err error) error {
	e, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", name, err)
	case e.Stage == yaml.ReaderStage:
		return fmt.Errorf("%s: %s; save the file as UTF-8 text", name, e.Message)
	}
	var also string
	if at := specialSpace.FindIndex(data); at != nil {
		also = fmt.Sprintf("\n%s:%d: %s", name, 1+bytes.Count(data[:at[0]], []byte("\n")), specialSpaceAdvice)
	}
	if start := e.ContextMark.Line; start != 0 && start != e.Mark.Line {
		e.Message += fmt.Sprintf(" (%s from line %d)", e.ContextMsg, start)
	}
	return fmt.Errorf(`%s:%d: this is not valid YAML: %s; indent with spaces, and quote a value that has ": " or starts with * or @, or has ${NAME} or ${{ }} inside { } or [ ]%s`,
		name, max(e.Mark.Line, 1), e.Message, also)
}

// findTraps reports the places where YAML would silently read something other than what was meant.
func (d *Document) findTraps(n *yaml.Node) {
	if n.Style&yaml.TaggedStyle != 0 || n.Tag == "!" {
		d.mistakeAt(n.Line, nil, "a value that starts with ! is a YAML tag; put the value in quotes")
	}
	unquoted := n.Kind == yaml.ScalarNode && n.Style == 0
	if strings.HasPrefix(n.LineComment, "#${{") || unquoted && strings.Contains(n.LineComment, "${{") {
		d.mistakeAt(n.Line, nil, "the # starts a comment, which drops the rest of the value; put the value in quotes")
	}
	if unquoted && specialSpace.MatchString(n.Value) {
		d.mistakeAt(n.Line, nil, specialSpaceAdvice)
	}
	for _, child := range n.Content {
		d.findTraps(child)
	}
}
