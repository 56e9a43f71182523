package lifecycle

import (
	"fmt"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/provider/schema"
	"loam/internal/test/valuetest"
	"loam/internal/value"
)

// rules is a set of blocks with each kind of attribute, and more of those inside.
func rules(inner schema.Nesting) *schema.Nested {
	attributes := func() map[string]*schema.Attribute {
		return map[string]*schema.Attribute{
			"a": {Type: cty.Bool, Optional: true}, "b": {Type: cty.String, Optional: true, Computed: true},
			"c": {Type: cty.String, Computed: true},
		}
	}
	return &schema.Nested{Nesting: schema.NestingSet, Block: &schema.Block{
		Attributes: attributes(), Blocks: map[string]*schema.Nested{"1": {Nesting: inner, Block: &schema.Block{Attributes: attributes()}}},
	}}
}

// eachPair gives known sets, each with a copy in which some parts are unknown or null.
func eachPair(visit func(seed uint64, n *schema.Nested, known, blurred cty.Value)) {
	for seed := range uint64(1000) {
		s := valuetest.New(seed)
		s.Plain = true
		n := rules(valuetest.Pick(s, schema.NestingSet, schema.NestingList, schema.NestingMap, schema.NestingSingle))
		var known, blurred []cty.Value
		for range 1 + s.IntN(5) {
			object := s.Value(n.Block.Type())
			known = append(known, object)
			if s.IntN(2) == 0 {
				object = withoutResults(n.Block, object)
			}
			blurred = append(blurred, valuetest.Pick(s, object, s.Blur(object), s.Blur(known[len(known)-1])))
		}
		visit(seed, n, cty.SetVal(known), cty.SetVal(blurred))
	}
}

func TestCheckSetAsASearchDoes(t *testing.T) {
	outcomes := map[bool]int{}
	eachPair(func(seed uint64, n *schema.Nested, actual, planned cty.Value) {
		check := func(at cty.Path, p, g cty.Value) []problem { return checkOutcome(n.Block, at, p, g) }
		promised, got := planned.AsValueSlice(), actual.AsValueSlice()
		kept, wanted := make([]bool, len(promised)), make([]bool, len(got))
		for i, p := range promised {
			for j, g := range got {
				if len(check(nil, p, g)) == 0 {
					kept[i], wanted[j] = true, true
				}
			}
		}
		want := len(got) <= len(promised) && !slices.Contains(kept, false) && !slices.Contains(wanted, false)
		outcomes[want]++
		if problems := checkSet(nil, planned, actual, check); (problems == nil) != want {
			t.Fatalf("seed %d: %v for\n%#v\n%#v", seed, problems, planned, actual)
		}
	})
	if min(outcomes[true], outcomes[false]) < 50 {
		t.Errorf("the seeds are one-sided: %v", outcomes)
	}
}

// BenchmarkSets pairs planned blocks with results whose computed values put them in another order.
func BenchmarkSets(b *testing.B) {
	n := rules(schema.NestingList)
	for _, size := range []int{250, 1000} {
		var objects []cty.Value
		for i := range size {
			attributes := n.Block.Empty().AsValueMap()
			attributes["b"], attributes["c"] = cty.StringVal(fmt.Sprint(i*7919%size)), cty.StringVal(fmt.Sprint(i))
			objects = append(objects, cty.ObjectVal(attributes))
		}
		prior := cty.SetVal(objects)
		planned := n.Map(prior, func(_, object cty.Value) cty.Value {
			return withElement(object, cty.StringVal("b"), cty.UnknownVal(cty.String))
		})
		for name, holds := range map[string]func() bool{
			"check": func() bool { return checkBlocks(n, nil, planned, prior) == nil },
			"agree": func() bool { return value.Agrees(planned, prior) },
		} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					if !holds() {
						b.Fatal("the sets do not match")
					}
				}
			})
		}
	}
}
