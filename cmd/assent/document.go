package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/assent/assent/actions"
)

const (
	maxConfig = 1 << 20
	// maxExpanded bounds the memory of decoding, which aliases can make far more than the file's size.
	maxExpanded = 32 << 20
	maxDepth    = 64
)

// document is a YAML file, and the mistakes found in it so far.
type document struct {
	name string
	root *yaml.Node
	// lines has the line of each key that was decoded, by keyPath.id.
	lines    map[string]int
	mistakes []mistake
	// secrets are the values that the environment has supplied.
	secrets []string
}

// keyPath leads from the top of a document to a value.
type keyPath []string

func (p keyPath) to(key ...string) keyPath { return slices.Concat(p, key) }
func (p keyPath) id() string               { return strings.Join(p, "\x00") }

type mistake struct {
	line int
	text string
	// unset is true if all that is wrong is a missing environment variable.
	unset bool
}

func readDocument(name string) (*document, error) {
	file, err := os.Open(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; name the config with --config FILE, or run assent serve alone to get a starter", name)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxConfig+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxConfig {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", name)
	}

	d := &document{name: name, lines: map[string]int{}}
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxError(name, data, err)
		}
		d.findTraps(&doc)
		if top := doc.Content[0]; d.root == nil {
			d.root = top
		} else if top.ShortTag() != nullTag {
			d.at(top.Line, nil, "a second document starts here; remove the --- above it")
		}
	}
	if d.root == nil {
		return nil, fmt.Errorf("%s:1: the file is empty; remove it, and assent serve writes a starter", name)
	}
	if n := overflow(d.root, 0, 0, new(0)); n != nil {
		d.at(n.Line, nil, "this goes past the limit of %d levels, or of %d MiB with every alias and key written out; look for an alias that repeats itself", maxDepth, maxExpanded>>20)
	}
	return d, d.err()
}

// overflow returns the value at which a document becomes too deep or too large to decode, if there
// is one. Each value counts with the keys above it, since its line is kept under them.
func overflow(n *yaml.Node, depth, keys int, size *int) *yaml.Node {
	const overhead = 64
	value := cmp.Or(n.Alias, n)
	if *size += overhead + keys + len(value.Value); *size > maxExpanded || depth > maxDepth {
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

// falseSpace finds a no-break or other special space, as pasting from a web page leaves, where YAML needs a plain one.
var falseSpace = regexp.MustCompile(`(?m)(^[ -]*|:)[^\PZ ]|[^\PZ ]\z`)

const falseSpaceAdvice = "this has a no-break or other special space, which YAML takes for a letter; type a plain one, or put the text in quotes"

func syntaxError(name string, data []byte, err error) error {
	e, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", name, err)
	case e.Stage == yaml.ReaderStage:
		return fmt.Errorf("%s: %s; save the file as UTF-8 text", name, e.Message)
	}
	var also string
	if at := falseSpace.FindIndex(data); at != nil {
		also = fmt.Sprintf("\n%s:%d: %s", name, 1+bytes.Count(data[:at[0]], []byte("\n")), falseSpaceAdvice)
	}
	if start := e.ContextMark.Line; start != 0 && start != e.Mark.Line {
		e.Message += fmt.Sprintf(" (%s from line %d)", e.ContextMsg, start)
	}
	return fmt.Errorf(`%s:%d: this is not valid YAML: %s; indent with spaces, and quote a value that has ": " or starts with * or @, or has ${NAME} or ${{ }} inside { } or [ ]%s`,
		name, max(e.Mark.Line, 1), e.Message, also)
}

// findTraps reports the places where YAML would silently read something other than what was meant.
func (d *document) findTraps(n *yaml.Node) {
	if n.Style&yaml.TaggedStyle != 0 || n.Tag == "!" {
		d.at(n.Line, nil, "a value that starts with ! is a YAML tag; put the value in quotes")
	}
	unquoted := n.Kind == yaml.ScalarNode && n.Style == 0
	if strings.HasPrefix(n.LineComment, "#${{") || unquoted && strings.Contains(n.LineComment, "${{") {
		d.at(n.Line, nil, "the # starts a comment, which drops the rest of the value; put the value in quotes")
	}
	if unquoted && falseSpace.MatchString(n.Value) {
		d.at(n.Line, nil, falseSpaceAdvice)
	}
	for _, child := range n.Content {
		d.findTraps(child)
	}
}

// at records a mistake on a line.
func (d *document) at(line int, path keyPath, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(path) > 0 {
		text = strings.Join(path, ".") + ": " + text
	}
	d.mistakes = append(d.mistakes, mistake{line: line, text: actions.Clip(text, 2000)})
}

// excuseUnset forgets the missing variables among the mistakes from that one on. What is off does without its secrets.
func (d *document) excuseUnset(from int) {
	d.mistakes = append(d.mistakes[:from], slices.DeleteFunc(d.mistakes[from:], func(m mistake) bool { return m.unset })...)
}

// wrong records a mistake at a key or, if that is missing, at the nearest one around it.
func (d *document) wrong(path keyPath, format string, args ...any) {
	nearest := path
	for len(nearest) > 0 && d.lines[nearest.id()] == 0 {
		nearest = nearest[:len(nearest)-1]
	}
	d.at(max(d.lines[nearest.id()], 1), path, format, args...)
}

// err lists the first mistakes in the file's order, or is nil.
func (d *document) err() error {
	const most = 20
	slices.SortFunc(d.mistakes, func(a, b mistake) int { return cmp.Or(a.line-b.line, strings.Compare(a.text, b.text)) })
	d.mistakes = slices.Compact(d.mistakes)
	var errs []error
	for _, m := range d.mistakes[:min(len(d.mistakes), most)] {
		errs = append(errs, fmt.Errorf("%s:%d: %s", d.name, m.line, m.text))
	}
	if len(d.mistakes) > most {
		errs = append(errs, fmt.Errorf("and %d more", len(d.mistakes)-most))
	}
	return errors.Join(errs...)
}
