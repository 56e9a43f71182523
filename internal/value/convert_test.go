package value_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/test/valuetest"
	"loam/internal/value"
)

// related returns a type that a value of ty may well convert to.
func related(s *valuetest.Source, ty cty.Type) cty.Type {
	switch {
	case s.IntN(5) == 0:
		return cty.DynamicPseudoType
	case ty.IsTupleType() && ty.Length() > 0:
		return valuetest.Pick(s, cty.List, cty.Set)(related(s, valuetest.Pick(s, ty.TupleElementTypes()...)))
	case ty.IsListType() || ty.IsSetType():
		return valuetest.Pick(s, cty.List, cty.Set)(related(s, ty.ElementType()))
	case ty.IsMapType():
		return cty.Map(related(s, ty.ElementType()))
	case ty.IsObjectType():
		attrs := map[string]cty.Type{"extra": cty.String}
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			attrs[name] = related(s, ty.AttributeType(name))
			if s.IntN(4) == 0 {
				return cty.Map(attrs[name])
			}
		}
		return cty.ObjectWithOptionalAttrs(attrs, []string{"extra"})
	}
	return valuetest.Pick(s, ty, ty, cty.String, s.Type(1))
}

func TestConvertAgreesWithCty(t *testing.T) {
	converted := 0
	for seed := range uint64(20000) {
		s := valuetest.New(seed)
		v := s.Value(s.Type(3))
		ty := related(s, v.Type())
		want, wantErr := convert.Convert(v, ty)
		got, err := value.Convert(v, ty)
		if (err == nil) != (wantErr == nil) || err == nil && !got.RawEquals(want) {
			t.Fatalf("seed %d: %#v\nto %#v\ngot  %#v, %v\nwant %#v, %v", seed, v, ty, got, err, want, wantErr)
		}
		if err == nil && !got.RawEquals(v) {
			converted++
		}
	}
	if converted < 5000 {
		t.Errorf("only %d cases needed converting", converted)
	}
}

func TestUnifyAgreesWithCty(t *testing.T) {
	for seed := range uint64(20000) {
		s := valuetest.New(seed)
		types := []cty.Type{s.Type(2), s.Type(2)}
		types = append(types, valuetest.Pick(s, types...))
		want, _ := convert.UnifyUnsafe(types)
		if got := value.Unify(types); !got.Equals(want) {
			t.Fatalf("seed %d: %#v\ngot  %#v\nwant %#v", seed, types, got, want)
		}
	}
}

func TestErrorText(t *testing.T) {
	v := cty.ObjectVal(map[string]cty.Value{"ports": cty.TupleVal([]cty.Value{cty.StringVal("x")})})
	_, err := value.Convert(v, cty.Object(map[string]cty.Type{"ports": cty.List(cty.Number)}))
	if got, want := value.ErrorText(err), "ports[0]: a number is required"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkConvert(b *testing.B) {
	for _, size := range []int{2000, 20000} {
		items := make([]cty.Value, size)
		for i := range items {
			items[i] = cty.StringVal(fmt.Sprint("key", i))
		}
		tuple := cty.TupleVal(items)
		for _, ty := range []cty.Type{cty.List(cty.String), cty.Set(cty.DynamicPseudoType)} {
			b.Run(fmt.Sprint(ty.FriendlyName(), "/", size), func(b *testing.B) {
				for b.Loop() {
					if _, err := value.Convert(tuple, ty); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
