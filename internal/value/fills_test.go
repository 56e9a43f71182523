package value_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

func TestOnlyFills(t *testing.T) {
	tags := func(v cty.Value) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"blocks": cty.ListVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"tags": v})})})
	}
	null, empty := tags(cty.NullVal(cty.Map(cty.String))), tags(cty.MapValEmpty(cty.String))
	tagged := func(key string) cty.Value { return tags(cty.MapVal(map[string]cty.Value{key: cty.StringVal("")})) }
	for name, c := range map[string]struct {
		a, b cty.Value
		want bool
	}{
		"the same":       {tagged("a"), tagged("a"), true},
		"null to empty":  {null, empty, true},
		"empty to null":  {empty, null, false},
		"null to filled": {null, tagged("a"), false},
		"emptied":        {tagged("a"), empty, false},
		"another key":    {tagged("a"), tagged("b"), false},
		"another string": {cty.StringVal("a"), cty.StringVal(""), false},
	} {
		if got := value.OnlyFills(c.a, c.b); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
