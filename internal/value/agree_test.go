package value

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestAgrees(t *testing.T) {
	a, b, unknown := cty.StringVal("a"), cty.StringVal("b"), cty.UnknownVal(cty.String)
	set := func(elements ...cty.Value) cty.Value { return cty.SetVal(elements) }
	under := func(key string, v cty.Value) cty.Value { return cty.MapVal(map[string]cty.Value{key: v}) }
	for _, test := range []struct {
		a, b cty.Value
		want bool
	}{
		{a, b, false},
		{unknown, a, true},
		{a, unknown, false},
		{cty.NullVal(cty.Map(cty.String)), cty.MapValEmpty(cty.String), true},
		{cty.NullVal(cty.Map(cty.String)), under("k", a), false},
		{under("k", unknown), under("k", a), true},
		{under("k", a), under("l", a), false},
		{set(b, unknown), set(a, b), true},
		{set(a, unknown), set(a), false},
	} {
		if got := Agrees(test.a, test.b); got != test.want {
			t.Errorf("Agrees(%#v, %#v) = %t", test.a, test.b, got)
		}
	}
}
