package yamlstrict

import (
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// jsonValue reads the operator's own JSON, such as a schema or a step's arguments, written as YAML.
// Numbers keep their digits.
func (d *Document) jsonValue(n *yaml.Node, path Path) any {
	n = Resolve(n)
	if n == nil {
		return nil
	}
	switch {
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		for _, e := range d.Entries(n, path) {
			if n.Style&yaml.FlowStyle != 0 && e.Value.ShortTag() == "!!null" && e.Value.Value == "" {
				d.mistakeAt(e.Value.Line, path.To(e.Key), "this key has no value; inside { } a comma ends a value, so put text that has one in quotes")
			}
			object[e.Key] = d.jsonValue(e.Value, path.To(e.Key))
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
		d.mistakeAt(n.Line, path, "YAML would change this number; write it in plain digits with no leading zero or, if it is text, put it in quotes")
		return nil
	case isNumber(n):
		return json.Number(n.Value)
	}
	return n.Value
}

func isNumber(n *yaml.Node) bool { return n.ShortTag() == "!!int" || n.ShortTag() == "!!float" }

// itemPath notes the line of a list's item, and returns its path, which counts from 1.
func (d *Document) itemPath(list Path, i int, item *yaml.Node) Path {
	path := list.To(strconv.Itoa(i + 1))
	d.lines[path.ID()] = item.Line
	return path
}
