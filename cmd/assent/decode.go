package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"

	"github.com/assent/assent/approval"
)

// The YAML library would decode too, but it turns 0123 into a string without a word, and its
// errors name Go types. This decoder is strict, and says how to mend what it refuses.

const nullTag, mergeTag = "!!null", "!!merge"

// entry is one key of a mapping.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// resolve follows an alias. It returns nil for a null.
func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.ShortTag() == nullTag {
		return nil
	}
	return n
}

// entries returns a mapping's keys, followed by those that it merges in with <<.
func (d *document) entries(n *yaml.Node, path keyPath) []entry {
	if n = resolve(n); n == nil {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		d.at(n.Line, path, "expected keys and values here, each as key: value with a space after the colon")
		return nil
	}
	var own, merged []entry
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.ShortTag() == mergeTag && value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, d.entries(item, path)...)
			}
		case key.ShortTag() == mergeTag:
			merged = append(merged, d.entries(value, path)...)
		case key.Kind != yaml.ScalarNode:
			d.at(key.Line, path, "a key must be plain text; put it in quotes")
		case seen[key.Value] != 0:
			d.at(key.Line, path.to(key.Value), "this key is already on line %d; remove one of them", seen[key.Value])
		default:
			own, seen[key.Value] = append(own, entry{key.Value, key.Line, value}), key.Line
		}
	}
	for _, e := range merged {
		if seen[e.key] == 0 {
			own, seen[e.key] = append(own, e), e.line
		}
	}
	for _, e := range own {
		d.lines[path.to(e.key).id()] = e.line
	}
	return own
}

// typeOf reads the key that decides which other keys a connector or a channel has.
func (d *document) typeOf(entries []entry, path keyPath) (name string) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.key == "type" }); i >= 0 {
		d.decode(entries[i].value, path.to("type"), reflect.ValueOf(&name).Elem())
	}
	return name
}

// decodeFields fills structs, which between them must have a field for every key.
func (d *document) decodeFields(entries []entry, path keyPath, structs ...any) {
	fields := map[string]reflect.Value{}
	for _, s := range structs {
		for field, value := range reflect.ValueOf(s).Elem().Fields() {
			if name := field.Tag.Get("yaml"); name != "" && name != "-" {
				fields[name] = value
			}
		}
	}
	for _, e := range entries {
		if field, ok := fields[e.key]; ok {
			d.decode(e.value, path.to(e.key), field)
		} else {
			d.at(e.line, path.to(e.key), "unknown key; the keys here are %s", sortedKeys(fields))
		}
	}
}

func (d *document) decode(n *yaml.Node, path keyPath, v reflect.Value) {
	if v.Type() == reflect.TypeFor[*yaml.Node]() {
		v.Set(reflect.ValueOf(n))
		return
	}
	if v.Type() == reflect.TypeFor[*string]() {
		v.Set(reflect.ValueOf(new(""))) // a key with no value is not the same as no key
	}
	if n = resolve(n); n == nil {
		return
	}
	if v.Type() == reflect.TypeFor[json.RawMessage]() {
		data, _ := approval.Encode(d.jsonValue(n, path)) // which returns only what encodes
		v.SetBytes(data)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, path, v.Elem())
	case reflect.Struct:
		d.decodeFields(d.entries(n, path), path, v.Addr().Interface())
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, e := range d.entries(n, path) {
			item := reflect.New(v.Type().Elem()).Elem()
			d.decode(e.value, path.to(e.key), item)
			v.SetMapIndex(reflect.ValueOf(e.key), item)
		}
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			d.at(n.Line, path, "expected a list here; write it in brackets, as [one, two]")
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			d.decode(item, d.itemPath(path, i, item), v.Index(i))
		}
	default:
		if problem := d.decodeScalar(n, path, v); problem != "" {
			d.at(n.Line, path, "%s", problem)
		}
	}
}

// decodeScalar returns what is wrong, if anything. It never quotes the value, which may be secret.
func (d *document) decodeScalar(n *yaml.Node, path keyPath, v reflect.Value) string {
	if n.Kind != yaml.ScalarNode {
		return "expected a single value here; if it starts with { or [, put it in quotes"
	}
	text, ok := d.expand(n, path)
	if !ok {
		if v.Kind() == reflect.String {
			v.SetString(text) // the rest of a URL still tells whether its connector is off
		}
		return ""
	}
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
			text = fmt.Sprint(24*days, "h")
		}
		length, err := time.ParseDuration(text)
		if err != nil || length <= 0 {
			return "expected a length of time above zero, such as 30s, 15m, 24h or 90d"
		}
		v.SetInt(int64(length))
	case v.Type() == reflect.TypeFor[approval.ByteSize]():
		// The library would drop a comma, and so read 1,5 GB as 15 GB.
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") {
			return "expected a size above zero, with no comma, such as 500MB, 1.5GB, 2GiB or a number of bytes"
		}
		v.SetInt(int64(size))
	case v.Kind() == reflect.Int:
		number, err := strconv.Atoi(text)
		if err != nil || strconv.Itoa(number) != text {
			return "expected a whole number, in plain digits with no leading zero"
		}
		v.SetInt(int64(number))
	case v.Kind() == reflect.Bool:
		if text = strings.ToLower(text); text != "true" && text != "false" {
			return "expected true or false"
		}
		v.SetBool(text == "true")
	case isNumber(n):
		return "YAML reads this as a number, but text belongs here; put the value in quotes"
	default:
		v.SetString(text)
	}
	return ""
}

func sortedKeys[V any](m map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(m)), ", ")
}
