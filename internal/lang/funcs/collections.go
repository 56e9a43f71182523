package funcs

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/value"
)

func allTrueFunc() function.Function {
	in := params{param("list", cty.List(cty.Bool))}
	return function.New(fixed("Tells whether every element is true.", cty.Bool, in, func(args []cty.Value) (cty.Value, error) {
		for _, item := range args[0].AsValueSlice() {
			if !item.IsKnown() {
				return cty.UnknownVal(cty.Bool), nil
			}
			if item.IsNull() || item.False() {
				return cty.False, nil
			}
		}
		return cty.True, nil
	}))
}

func anyTrueFunc() function.Function {
	in := params{param("list", cty.List(cty.Bool))}
	return function.New(fixed("Tells whether some element is true.", cty.Bool, in, func(args []cty.Value) (cty.Value, error) {
		result := cty.False
		for _, item := range args[0].AsValueSlice() {
			if !item.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if !item.IsNull() && item.True() {
				return cty.True, nil
			}
		}
		return result, nil
	}))
}

func coalesceFunc() function.Function {
	candidates := anything("vals")
	candidates.AllowMarked = false
	return function.New(&function.Spec{
		Description:  "Returns the first argument that is neither null nor an empty string.",
		VarParam:     &candidates,
		RefineResult: notNull,
		Type: func(args []cty.Value) (cty.Type, error) {
			types := make([]cty.Type, len(args))
			for i, arg := range args {
				types[i] = arg.Type()
			}
			if common := value.Unify(types); common != cty.NilType {
				return common, nil
			}
			return cty.NilType, errors.New("the arguments have no type in common")
		},
		Impl: func(args []cty.Value, common cty.Type) (cty.Value, error) {
			for i, arg := range args {
				arg, err := value.Convert(arg, common)
				switch {
				case err != nil:
					return cty.NilVal, function.NewArgError(i, err)
				case !arg.IsKnown():
					return cty.UnknownVal(common), nil
				case !arg.IsNull() && (common != cty.String || arg.AsString() != ""):
					return arg, nil
				}
			}
			return cty.NilVal, errors.New("every argument is null or an empty string")
		},
	})
}

// distinctFunc keeps a set of what it has seen, where cty's compares all pairs.
func distinctFunc() function.Function {
	return function.New(&function.Spec{
		Description:  "Removes repeated elements from a list, keeping the first of each.",
		Params:       params{param("list", cty.List(cty.DynamicPseudoType))},
		Type:         typeOfFirst,
		RefineResult: notNull,
		Impl: func(args []cty.Value, list cty.Type) (cty.Value, error) {
			if !args[0].IsWhollyKnown() {
				return cty.UnknownVal(list), nil
			}
			var kept []cty.Value
			seen := cty.NewValueSet(list.ElementType())
			for _, item := range args[0].AsValueSlice() {
				if !seen.Has(item) {
					seen.Add(item)
					kept = append(kept, item)
				}
			}
			return listOf(list.ElementType(), kept), nil
		},
	})
}

func typeOfFirst(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil }

func matchKeysFunc() function.Function {
	list := cty.List(cty.DynamicPseudoType)
	keyType := func(args []cty.Value) cty.Type { return value.Unify([]cty.Type{args[1].Type(), args[2].Type()}) }
	return function.New(&function.Spec{
		Description:  "Keeps the values whose key, at the same index, is in a search set.",
		Params:       params{param("values", list), param("keys", list), param("searchset", list)},
		RefineResult: notNull,
		Type: func(args []cty.Value) (cty.Type, error) {
			if keyType(args) == cty.NilType {
				return cty.NilType, errors.New("the elements of keys and of searchset have no type in common")
			}
			return args[0].Type(), nil
		},
		Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
			keys, keysErr := value.Convert(args[1], keyType(args))
			sought, soughtErr := value.Convert(args[2], keyType(args))
			switch err := errors.Join(keysErr, soughtErr); {
			case err != nil:
				return cty.NilVal, err
			case args[0].LengthInt() != keys.LengthInt():
				return cty.NilVal, errors.New("keys and values must have the same length")
			case sought.LengthInt() == 0:
				return cty.ListValEmpty(result.ElementType()), nil
			case !args[0].IsWhollyKnown() || !keys.IsWhollyKnown() || !sought.IsWhollyKnown():
				return cty.UnknownVal(result), nil
			}
			var kept []cty.Value
			values, set := args[0].AsValueSlice(), sought.AsValueSet()
			for i, key := range keys.AsValueSlice() {
				if key.Type().Equals(set.ElementType()) && set.Has(key) {
					kept = append(kept, values[i])
				}
			}
			return listOf(result.ElementType(), kept), nil
		},
	})
}

func transposeFunc() function.Function {
	const description = "Turns a map of string lists inside out: each string becomes a key."
	ty := cty.Map(cty.List(cty.String))
	return function.New(fixed(description, ty, params{param("values", ty)}, func(args []cty.Value) (cty.Value, error) {
		if !args[0].IsWhollyKnown() {
			return cty.UnknownVal(ty), nil
		}
		holders := map[string][]cty.Value{}
		for key, list := range args[0].Elements() {
			if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
				return cty.NilVal, errors.New("no list, and no string in a list, may be null")
			}
			for _, item := range list.AsValueSlice() {
				holders[item.AsString()] = append(holders[item.AsString()], key)
			}
		}
		if len(holders) == 0 {
			return cty.MapValEmpty(ty.ElementType()), nil
		}
		lists := make(map[string]cty.Value, len(holders))
		for item, keys := range holders {
			lists[item] = cty.ListVal(keys)
		}
		return cty.MapVal(lists), nil
	}))
}
