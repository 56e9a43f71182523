// Package valuetest makes seeded random types and values for property tests.
package valuetest

import (
	"math/rand/v2"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

// Source makes small values, so that keys and shapes often coincide.
type Source struct {
	*rand.Rand
	Plain bool // no marks and no unknown values
}

// New returns a source that gives the same values for the same seed.
func New(seed uint64) *Source { return &Source{Rand: rand.New(rand.NewPCG(seed, 0))} }

// Pick returns one of the options.
func Pick[T any](s *Source, options ...T) T { return options[s.IntN(len(options))] }

// Type returns a type that is nested at most depth deep.
func (s *Source) Type(depth int) cty.Type {
	if depth == 0 || s.IntN(5) == 0 {
		return Pick(s, cty.String, cty.String, cty.String, cty.Number, cty.Number, cty.Bool, cty.DynamicPseudoType)
	}
	usual := s.Type(depth - 1)
	items, attrs := []cty.Type{}, map[string]cty.Type{}
	for range s.IntN(4) {
		member := usual
		if s.IntN(3) == 0 {
			member = s.Type(depth - 1)
		}
		items, attrs[s.key()] = append(items, member), member
	}
	return Pick(s, cty.List(usual), cty.Set(usual), cty.Map(usual),
		cty.Tuple(items), cty.Tuple(items), cty.Object(attrs), cty.Object(attrs))
}

func (s *Source) key() string { return Pick(s, "a", "b", "c", "1") }

// Value returns a value of exactly this type.
func (s *Source) Value(ty cty.Type) cty.Value {
	var v cty.Value
	switch dynamic := ty == cty.DynamicPseudoType; {
	case !s.Plain && (s.IntN(12) == 0 || dynamic && s.IntN(2) == 0):
		v = cty.UnknownVal(ty)
	case dynamic || s.IntN(12) == 0:
		v = cty.NullVal(ty)
	default:
		v = s.known(ty)
	}
	if !s.Plain && s.IntN(10) == 0 {
		return v.Mark(Pick(s, value.Sensitive, value.Hidden, value.Ephemeral))
	}
	return v
}

// Blur makes some parts of a value without marks unknown, and a few null.
func (s *Source) Blur(v cty.Value) cty.Value {
	var blurred []cty.Path // chosen first, since Transform takes attributes in no fixed order
	for path := range cty.DeepValues(v) {
		if s.IntN(8) == 0 {
			blurred = append(blurred, path.Copy())
		}
	}
	v, _ = cty.Transform(v, func(path cty.Path, part cty.Value) (cty.Value, error) {
		switch i := slices.IndexFunc(blurred, path.Equals); {
		case i < 0:
			return part, nil
		case i%3 == 1:
			return cty.NullVal(part.Type()), nil
		}
		return cty.UnknownVal(part.Type()), nil
	})
	return v
}

func (s *Source) known(ty cty.Type) cty.Value {
	items, attrs := []cty.Value{}, map[string]cty.Value{}
	switch {
	case ty == cty.String:
		return cty.StringVal(Pick(s, s.key(), s.key(), s.key(), "true", "", "<é\n\"\\\u2028>"))
	case ty == cty.Number:
		return Pick(s, cty.NumberIntVal(s.Int64N(4)), cty.NumberIntVal(s.Int64N(9)-4), cty.NumberFloatVal(0.1),
			Pick(s, cty.NumberFloatVal(1<<62), cty.MustParseNumberVal("-0"), cty.MustParseNumberVal("12345678901234567890.5")))
	case ty == cty.Bool:
		return cty.BoolVal(s.IntN(2) == 0)
	case ty.IsTupleType():
		for _, item := range ty.TupleElementTypes() {
			items = append(items, s.Value(item))
		}
		return cty.TupleVal(items)
	case ty.IsObjectType():
		for _, name := range []string{"a", "b", "c", "1"} {
			if ty.HasAttribute(name) {
				attrs[name] = s.Value(ty.AttributeType(name))
			}
		}
		return cty.ObjectVal(attrs)
	}
	for range s.IntN(4) {
		items = append(items, s.Value(ty.ElementType()))
		attrs[s.key()] = items[len(items)-1]
	}
	switch empty := len(items) == 0; {
	case ty.IsListType() && empty:
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType() && empty:
		return cty.SetValEmpty(ty.ElementType())
	case empty:
		return cty.MapValEmpty(ty.ElementType())
	case ty.IsListType():
		return cty.ListVal(items)
	case ty.IsSetType():
		return cty.SetVal(items)
	}
	return cty.MapVal(attrs)
}
