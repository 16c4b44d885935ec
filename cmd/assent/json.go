package main

import (
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// jsonValue reads the operator's own JSON, such as a schema or a step's arguments, written as YAML.
// Numbers keep their digits.
func (d *document) jsonValue(n *yaml.Node, path keyPath) any {
	if n = resolve(n); n == nil {
		return nil
	}
	switch {
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		for _, e := range d.entries(n, path) {
			if n.Style&yaml.FlowStyle != 0 && e.value.ShortTag() == "!!null" && e.value.Value == "" {
				d.at(e.value.Line, path.to(e.key), "this key has no value; inside { } a comma ends a value, so put text that has one in quotes")
			}
			object[e.key] = d.jsonValue(e.value, path.to(e.key))
		}
		return object
	case n.Kind == yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = d.jsonValue(item, d.itemPath(path, i, item))
		}
		return list
	case n.ShortTag() == "!!bool":
		return strings.EqualFold(n.Value, "true")
	case isNumber(n) && !json.Valid([]byte(n.Value)):
		d.at(n.Line, path, "YAML would change this number; write it in plain digits with no leading zero or, if it is text, put it in quotes")
		return nil
	case isNumber(n):
		return json.Number(n.Value)
	}
	return n.Value
}

func isNumber(n *yaml.Node) bool { return n.ShortTag() == "!!int" || n.ShortTag() == "!!float" }

// itemPath notes the line of a list's item, and returns its path, which counts from 1.
func (d *document) itemPath(list keyPath, i int, item *yaml.Node) keyPath {
	path := list.to(strconv.Itoa(i + 1))
	d.lines[path.id()] = item.Line
	return path
}
