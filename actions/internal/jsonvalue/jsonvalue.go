// Package jsonvalue copies and combines decoded JSON, as expr.Decode returns it. Package actions
// uses it on a step's arguments, and package schema on schemas.
package jsonvalue

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/keypath"
)

// MapLeaves copies a value, and passes everything but objects and lists through fn. A leaf for which
// fn returns expr.ErrAbsent is left out. Any other error is returned with the path to its leaf.
func MapLeaves(value any, fn func(leaf any) (any, error)) (any, error) {
	switch v := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			item, err := MapLeaves(v[key], fn)
			if errors.Is(err, expr.ErrAbsent) {
				continue
			}
			if err != nil {
				return nil, keypath.Under(err, key)
			}
			object[key] = item
		}
		return object, nil
	case []any:
		list := make([]any, 0, len(v))
		for i := range v {
			item, err := MapLeaves(v[i], fn)
			if errors.Is(err, expr.ErrAbsent) {
				continue
			}
			if err != nil {
				return nil, keypath.Under(err, strconv.Itoa(i+1))
			}
			list = append(list, item)
		}
		return list, nil
	}
	return fn(value)
}

// Clone returns a deep copy of an object.
func Clone(object map[string]any) map[string]any {
	value, _ := MapLeaves(object, func(leaf any) (any, error) { return leaf, nil })
	return value.(map[string]any)
}

// Union returns a copy of a, followed by each item of b that is not yet in the result.
func Union[T any](a, b []T) []T {
	a = slices.Clone(a)
	for _, item := range b {
		if !slices.ContainsFunc(a, func(had T) bool { return reflect.DeepEqual(had, item) }) {
			a = append(a, item)
		}
	}
	return a
}
