package expr_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/expr"
	"loam/internal/lang/funcs"
	"loam/internal/test/valuetest"
)

// In these, a is the same in all instances of a module, b is one's own, and each belongs to an instance within it.
func TestSiblingsKeepResults(t *testing.T) {
	root := &hcl.EvalContext{Functions: funcs.Table(funcs.Env{})}
	unstable := regexp.MustCompile(unstableWords)
	for _, source := range []string{
		`[length(a), b]`, `[length(a), length(b), each]`, `contains(a, b)`, `contains(keys(a), each)`, `[a, b][0]`, `try(a.a, b)`,
		`b == each ? a : {}`, `b == each ? a : {z = b}`, `b == "a" ? [each] : a`, `b == "a" ? [b] : []`,
		`[for a in [b] : [[a]]]`, `[for v in [b, each] : [v, length(a)]]`,
	} {
		stock := parse(t, source)
		fast := expr.Optimize(stock)
		for seed := range uint64(200) {
			s := valuetest.New(seed)
			a, siblings := s.Value(s.Type(2)), &expr.Siblings{IsUniform: func(name hcl.Traversal) bool { return name.RootName() == "a" }}
			for range 3 {
				scope := siblings.NewScope(root, map[string]cty.Value{"a": a, "b": s.Value(cty.String)})
				for _, ctx := range []*hcl.EvalContext{scope, child(scope, map[string]cty.Value{"each": s.Value(cty.String)})} {
					want, wantDiags := stock.Value(ctx)
					got, diags := fast.Value(ctx)
					if !got.RawEquals(want) || !slices.Equal(describe(diags, unstable), describe(wantDiags, unstable)) {
						t.Fatalf("%s, seed %d: %#v\ngot  %#v %v\nwant %#v %v", source, seed, scope.Variables, got, diags, want, wantDiags)
					}
				}
			}
		}
	}
}

// BenchmarkSiblings evaluates an expression in each instance of a module. The time for each must not grow with their number.
func BenchmarkSiblings(b *testing.B) {
	root := &hcl.EvalContext{Functions: funcs.Table(funcs.Env{})}
	e := expr.Optimize(parse(b, `[length(all), contains(all, own)]`))
	for _, size := range []int{2000, 20000} {
		keys := make([]cty.Value, size)
		for i := range keys {
			keys[i] = cty.StringVal(fmt.Sprint("key", i))
		}
		all := cty.SetVal(keys)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				siblings := &expr.Siblings{IsUniform: func(name hcl.Traversal) bool { return name.RootName() == "all" }}
				for _, key := range keys {
					if _, diags := e.Value(siblings.NewScope(root, map[string]cty.Value{"all": all, "own": key})); diags.HasErrors() {
						b.Fatal(diags)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/instance")
		})
	}
}
