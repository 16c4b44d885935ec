package expr

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// OpenMap is a map, for use in Vars, that has a value for every key.
type OpenMap struct {
	// Keys are what size, in and a loop find.
	Keys []string
	// Get returns the value of any key.
	Get func(key string) any
}

// openMapValue is an OpenMap as CEL sees it.
type openMapValue struct {
	traits.Mapper
	get func(key string) any
}

func (m OpenMap) value() openMapValue {
	listed := map[string]any{}
	for _, key := range m.Keys {
		listed[key] = m.Get(key)
	}
	return openMapValue{types.NewStringInterfaceMap(adapter{}, listed), m.Get}
}

func (m openMapValue) Find(key ref.Val) (ref.Val, bool) {
	if name, ok := key.(types.String); ok {
		return adapter{}.NativeToValue(m.get(string(name))), true
	}
	return m.Mapper.Find(key)
}

func (m openMapValue) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return m.Mapper.Get(key)
}
