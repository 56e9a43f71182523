package expr_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/expr"
	"loam/internal/lang/funcs"
)

// BenchmarkInstances evaluates a block's instances, as many as its collections have elements.
// The time for each must not grow with their number.
func BenchmarkInstances(b *testing.B) {
	root := &hcl.EvalContext{Functions: funcs.Table(funcs.Env{})}
	for _, source := range []string{
		`lookup(big, each, "")`, `lookup(tomap(big), "x${each}", "")`, `length(big) + count`, `element(a[*].id, count)`,
		`big[each]`, `contains(keys(big), each)`, `index(keys(big), each)`, `try(big[each], null)`, `try(big["x${each}"], null)`,
		`count > 9 ? big : {}`, `count > 9 ? a : []`, `contains(toset([for v in a : v.id]), each)`, `sort(keys(big))[count]`,
		`slice(a, count, count + 1)`, `count > 9 ? big : {(each) = "x"}`, `count > 9 ? a : [{id = each}]`,
	} {
		for _, size := range []int{2000, 20000} {
			keys, list, big := make([]cty.Value, size), make([]cty.Value, size), map[string]cty.Value{}
			for i := range size {
				keys[i] = cty.StringVal(fmt.Sprint("key", i))
				list[i], big[keys[i].AsString()] = cty.ObjectVal(map[string]cty.Value{"id": keys[i]}), keys[i]
			}
			vars := map[string]cty.Value{"a": cty.TupleVal(list), "big": cty.ObjectVal(big)}
			b.Run(fmt.Sprint(source, "/", size), func(b *testing.B) {
				for b.Loop() {
					scope, e := expr.NewScope(root, vars), expr.Optimize(parse(b, source))
					for i, key := range keys {
						_, diags := e.Value(child(scope, map[string]cty.Value{"each": key, "count": cty.NumberIntVal(int64(i))}))
						if diags.HasErrors() {
							b.Fatal(diags)
						}
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/instance")
			})
		}
	}
}
