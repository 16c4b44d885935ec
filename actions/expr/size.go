package expr

import (
	"errors"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// The cost limit does not bound memory: a list can hold one long string many times, and a function
// is charged only after it has run. So sizes are checked before anything is written out.

const maxSize = 16 << 20

var errTooLarge = errors.New("its value would be larger than the limit of 16 MiB")

// size is about how many bytes a value takes as text. It stops counting once past maxSize.
func size(value ref.Val) int {
	n := 1
	switch v := value.(type) {
	case types.String:
		n += len(v)
	case decimal:
		n += maxDecimal
	case *types.Optional:
		if v.HasValue() {
			n = size(v.GetValue())
		}
	case traits.Iterable:
		for it := v.Iterator(); n <= maxSize && it.HasNext() == types.True; {
			item := it.Next()
			n += size(item)
			if value.Type() == types.MapType {
				n += size(value.(traits.Mapper).Get(item))
			}
		}
	}
	return n
}

// growth estimates, by function name, the size of a result that can be the product of its arguments' sizes.
var growth = map[string]func(args []ref.Val) int{
	"format": func(args []ref.Val) int { return size(args[1]) },
	"join": func(args []ref.Val) int {
		items := int(args[0].(traits.Lister).Size().(types.Int))
		if len(args) == 1 {
			return size(args[0])
		}
		return size(args[0]) + items*size(args[1])
	},
	"replace": func(args []ref.Val) int {
		return strings.Count(string(args[0].(types.String)), string(args[1].(types.String))) * size(args[2])
	},
}

// boundGrowth puts a check of size before each overload of the functions in growth.
func boundGrowth(env *cel.Env) (*cel.Env, error) {
	var options []cel.EnvOption
	for name, grows := range growth {
		function := env.Functions()[name]
		bindings, err := function.Bindings()
		if err != nil {
			return nil, err
		}
		for _, o := range function.OverloadDecls() {
			original := bindings[slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == o.ID() })]
			options = append(options, cel.Function(name, cel.MemberOverload(o.ID(), o.ArgTypes(), o.ResultType(), cel.FunctionBinding(func(args ...ref.Val) ref.Val {
				switch {
				case grows(args) > maxSize:
					return types.WrapErr(errTooLarge)
				case original.Unary != nil:
					return original.Unary(args[0])
				case original.Binary != nil:
					return original.Binary(args[0], args[1])
				}
				return original.Function(args...)
			}))))
		}
	}
	return env.Extend(options...)
}
