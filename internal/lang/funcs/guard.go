package funcs

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/value"
)

// guarded stands between expressions and a function. It converts collections in linear time,
// refuses arguments that would exhaust memory, and keeps secrets and stack traces out of errors.
type guarded struct {
	name     string
	inner    function.Function
	params   params
	variadic *function.Parameter
	limit    func(args []cty.Value) error // may be nil
}

func guard(name string, f function.Function) function.Function {
	if name == "try" || name == "can" { // their arguments are expressions, whose own calls are guarded
		return f
	}
	g := guarded{name, f, f.Params(), f.VarParam(), limitFor(name)}
	spec := &function.Spec{Description: f.Description(), Type: function.StaticReturnType(cty.DynamicPseudoType), Impl: g.call}
	for _, p := range g.params {
		spec.Params = append(spec.Params, opened(p))
	}
	if g.variadic != nil {
		spec.VarParam = new(opened(*g.variadic))
	}
	return function.New(spec)
}

// opened lets any argument through. HCL still converts primitives, which it does cheaply.
func opened(p function.Parameter) function.Parameter {
	open := anything(p.Name)
	if !p.Type.IsCollectionType() {
		open.Type = p.Type
	}
	return open
}

func (g guarded) call(args []cty.Value, _ cty.Type) (cty.Value, error) {
	result, err := g.attempt(args)
	if err == nil || !slices.ContainsFunc(args, cty.Value.ContainsMarked) {
		return result, err
	}
	if limit := value.LimitIn(err.Error()); limit != nil {
		return cty.NilVal, limit
	}
	// A message may quote any part of an argument in any form. One that stays the same when the
	// secrets change says nothing about them.
	others := make([]cty.Value, len(args))
	for i, arg := range args {
		others[i] = withStandIns(arg)
	}
	if _, again := g.attempt(others); again != nil && again.Error() == err.Error() {
		return cty.NilVal, err
	}
	withheld := errors.New("the reason is not shown, because it could reveal a sensitive or ephemeral value; " +
		"try the call with a harmless value to see it")
	if at, ok := errors.AsType[function.ArgError](err); ok {
		return cty.NilVal, function.NewArgError(at.Index, withheld)
	}
	return cty.NilVal, withheld
}

func (g guarded) attempt(args []cty.Value) (result cty.Value, err error) {
	const unusable = "it has no result for these arguments; check them for nulls, infinities and values out of range"
	defer func() {
		if recover() != nil {
			result, err = cty.NilVal, errors.New(unusable)
		}
	}()
	args = slices.Clone(args)
	for i := range args {
		p := g.variadic
		if i < len(g.params) {
			p = &g.params[i]
		}
		if p.Type == cty.Number && value.OutOfRange(args[i]) {
			return cty.NilVal, function.NewArgError(i, value.ErrNumberRange)
		}
		if p.Type.IsCollectionType() {
			args[i], err = value.Convert(args[i], p.Type)
			if err != nil {
				return cty.NilVal, function.NewArgError(i, err)
			}
		}
	}
	if g.limit != nil {
		if err := g.limit(args); err != nil {
			return cty.NilVal, err
		}
	}
	result, err = g.inner.Call(args)
	if _, panicked := errors.AsType[function.PanicError](err); panicked {
		err = errors.New(unusable)
	} else if err == nil {
		err = checkResult(g.name, result)
	}
	return result, err
}

// withStandIns replaces each marked part of v with an unmarked value that shares nothing with it.
func withStandIns(v cty.Value) cty.Value {
	replaced, _ := cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) { // the callback cannot fail
		if !part.IsMarked() {
			return part, nil
		}
		part, _ = part.UnmarkDeep()
		switch ty := part.Type(); {
		case !part.IsKnown() || part.IsNull():
			return part, nil
		case ty == cty.String:
			return cty.StringVal("\uE000"), nil
		case ty == cty.Number:
			return cty.NumberFloatVal(-7349.125), nil
		case ty == cty.Bool:
			return part.Not(), nil
		default:
			return cty.NullVal(ty), nil
		}
	})
	return replaced
}
