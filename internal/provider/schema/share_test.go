package schema

import (
	"reflect"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestShareTypeKeepsTheValueAndOneCopyOfItsType(t *testing.T) {
	copyOfType := func(v cty.Value) uintptr { return reflect.ValueOf(v.Type().AttributeTypes()).Pointer() }
	var block Block
	for _, input := range []cty.Value{
		cty.StringVal("a"), cty.NumberIntVal(1).Mark("secret"), cty.DynamicVal, cty.NullVal(cty.DynamicPseudoType),
		cty.UnknownVal(cty.String).RefineNotNull(), cty.SetVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"a": cty.True})}),
	} {
		object := func() cty.Value { return cty.ObjectVal(map[string]cty.Value{"input": input}) }
		first := block.ShareType(object())
		for _, v := range []cty.Value{
			object(), object().Mark("secret"), cty.NullVal(object().Type()), cty.UnknownVal(object().Type()).RefineNotNull(),
		} {
			if got := block.ShareType(v); !got.RawEquals(v) || copyOfType(got) != copyOfType(first) {
				t.Errorf("%#v became %#v, with the type at %x and not %x", v, got, copyOfType(got), copyOfType(first))
			}
		}
	}
}
