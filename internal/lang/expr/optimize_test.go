package expr_test

import (
	"fmt"
	"reflect"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/lang/expr"
	"loam/internal/lang/funcs"
	"loam/internal/test/valuetest"
)

func parse(t testing.TB, source string) hcl.Expression {
	t.Helper()
	e, diags := hclsyntax.ParseExpression([]byte(source), "test.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return e
}

func child(scope *hcl.EvalContext, vars map[string]cty.Value) *hcl.EvalContext {
	ctx := scope.NewChild()
	ctx.Variables = vars
	return ctx
}

// Of several mismatches cty names whichever it meets first, and Loam no secret.
const unstableWords = `(element|attribute) "\w+"|^The (true and false|two branches) .*`

// describe gives all that a person is shown of diagnostics, the values of variables included.
func describe(diags hcl.Diagnostics, unstable *regexp.Regexp) (lines []string) {
	for _, d := range diags {
		line := fmt.Sprint(d.Summary, unstable.ReplaceAllString(d.Detail, ""), d.Subject, d.Context)
		if d.Expression != nil {
			for _, traversal := range d.Expression.Variables() {
				v, _ := traversal.TraverseAbs(d.EvalContext)
				v, _ = v.UnmarkDeep()
				line += fmt.Sprintf(" %s=%#v", traversal.RootName(), v)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// In these, a and b are the scope's; each is the instance's, and so is item, as a dynamic block's iterator is.
func TestOptimizeKeepsResults(t *testing.T) {
	root := &hcl.EvalContext{Functions: funcs.Table(funcs.Env{})}
	unstable := regexp.MustCompile(unstableWords)
	for _, source := range []string{
		`lookup(a, each.key)`, `lookup(a, each.key, b)`, `core::lookup(a, item, null)`, `lookup(a, each.value, "x")`,
		`length(each.value)`, `length([a, each.key])`, `length(a...)`,
		`element(a, each.index)`, `element(a[*], each.value)`,
		`contains(a, each.key)`, `contains(keys(a), item)`, `contains([item, "a"], each.key)`, `index(a, each.key)`,
		`each.flag ? a : b`, `each.flag ? a : {}`, `each.flag ? [] : a`, `each.flag ? a : null`, `each.value ? a : a`,
		`each.flag ? each.value : a`, `each.flag ? item : "x"`, `each.flag ? a.a : b[0]`,
		`each.flag ? [a, a] : tolist([b])`, `each.flag ? tomap({a = b}) : {b = a, c = a}`, `each.flag ? [a, b] : [b]`,
		`each.flag ? a : {z = item}`, `each.flag ? [item, each.index] : a`, `each.flag ? {a = a, b = b} : {a = each.value}`,
		`each.flag ? [a, a, b] : [each.value]`, `each.flag ? {} : {a = item}`, `each.flag ? tolist([a]) : [each.value]`,
		`slice(a, each.index, 2)`, `slice([a, b, 1], 1, each.index)`, `slice(tolist([a, a, a]), each.index, each.value)`,
		`a[each.key]`, `try(a[each.key], a.b, null)`, `[a[*].a, each.value[*].a, [a][*][item], a[*].b[*].c]`,
		`[for k, v in a : [v, upper(item), length(b)] if k != each.key]`, `{for each in a : "k" => [for a in b : [a, each]]...}`,
		`{a = 1, (item) = a, "${each.key}" = -1 + 2, b.c = 3}`, `"%{for v in a}${v}${item}%{endfor}"`,
		`"${each.index}-${each.value}${a}"`, `[1 + "x", each.key]`, `convert(a, list(string))`,
		`"${item}-${each.key}"`, `"%{for v in each.value}%{if each.flag}${v}%{endif},%{endfor}"`, `-each.index * each.key >= a`,
	} {
		t.Run(source, func(t *testing.T) {
			stock := parse(t, source)
			fast := expr.Optimize(stock)
			untouched := reflect.DeepEqual(stock, parse(t, source))
			if !untouched || fast.Range() != stock.Range() || !reflect.DeepEqual(fast.Variables(), stock.Variables()) {
				t.Fatal("the original, the range or the variables changed")
			}
			for seed := range uint64(400) {
				s := valuetest.New(seed)
				scope := expr.NewScope(root, map[string]cty.Value{"a": s.Value(s.Type(1 + s.IntN(2))), "b": s.Value(s.Type(s.IntN(3)))})
				for range 4 {
					ctx := child(scope, map[string]cty.Value{"item": s.Value(cty.String), "each": cty.ObjectVal(map[string]cty.Value{
						"key": s.Value(cty.String), "index": s.Value(cty.Number), "flag": s.Value(cty.Bool), "value": s.Value(s.Type(1)),
					})})
					want, wantDiags := stock.Value(ctx)
					got, diags := fast.Value(ctx)
					if !got.RawEquals(want) || !reflect.DeepEqual(describe(diags, unstable), describe(wantDiags, unstable)) {
						t.Fatalf("seed %d: %#v\n%#v\ngot  %#v %q\nwant %#v %q", seed, scope.Variables, ctx.Variables,
							got, describe(diags, unstable), want, describe(wantDiags, unstable))
					}
				}
			}
		})
	}
}

func TestHowOftenPartsAreComputed(t *testing.T) {
	const instances = 10
	for source, want := range map[string]int64{
		`[tick(a), count]`:                          1,
		`[for v in [1, 2] : v + count + tick(a)]`:   1,
		`count > 4 ? tick(a) : 0`:                   2, // once for each outcome
		`try(tick(a).missing, count)`:               1,
		`[a][*] == [tick(a)][*] ? count : 0`:        1,
		`tick(count)`:                               instances,
		`tick(item)`:                                instances,
		`tick(uuid())`:                              instances,
		`try(try(try(tick(count))))`:                instances,
		`try(lookup(lookup(tick(count), 1), 1), 0)`: instances,
	} {
		var ticks atomic.Int64
		tick := function.New(&function.Spec{
			Params: []function.Parameter{{Type: cty.DynamicPseudoType}},
			Type:   function.StaticReturnType(cty.Number),
			Impl:   func([]cty.Value, cty.Type) (cty.Value, error) { return cty.NumberIntVal(ticks.Add(1)), nil },
		})
		root := &hcl.EvalContext{Functions: funcs.Table(funcs.Env{Extra: map[string]function.Function{"tick": tick}})}
		scope, e := expr.NewScope(root, map[string]cty.Value{"a": cty.Zero}), expr.Optimize(parse(t, source))
		var group sync.WaitGroup
		for i := range int64(instances) {
			group.Go(func() {
				_, diags := e.Value(child(scope, map[string]cty.Value{"count": cty.NumberIntVal(i), "item": cty.Zero}))
				if diags.HasErrors() {
					t.Error(diags)
				}
			})
		}
		group.Wait()
		if ticks.Load() != want {
			t.Errorf("%s: %d calls, want %d", source, ticks.Load(), want)
		}
	}
}

func TestClearerErrors(t *testing.T) {
	ctx := expr.NewScope(&hcl.EvalContext{Functions: funcs.Table(funcs.Env{})}, nil).NewChild()
	for source, want := range map[string]string{
		`uper("a")`: `There is no function named "uper". Did you mean "upper"?`,
		`(1/0) % 2`: "Error during operation: the remainder is not a number, because an operand is infinite.",
	} {
		if _, diags := expr.Optimize(parse(t, source)).Value(ctx); len(diags) != 1 || diags[0].Detail != want {
			t.Errorf("%s: got %v, want %s", source, diags, want)
		}
	}
}

func TestOptimizeJSON(t *testing.T) {
	scope := expr.NewScope(nil, map[string]cty.Value{"a": cty.True})
	for _, source := range []string{
		`"${a}"`, `"x${a}"`, `"${a.b}"`, `"${"`, `["${a}"]`, `null`, `1`, `[]`, `{}`,
		`{"k": [1, null, {"//": "x${a}"}], "for": "${a.b}"}`, `{"k": 1, "k": 2}`, `{"${a}": 1, "true": 2}`, `["${", 1]`,
	} {
		stock, _ := hcljson.ParseExpression([]byte(source), "test.tf.json")
		for _, ctx := range []*hcl.EvalContext{nil, scope.NewChild()} {
			want, wantDiags := stock.Value(ctx)
			got, diags := expr.Optimize(stock).Value(ctx)
			if !got.RawEquals(want) || diags.Error() != wantDiags.Error() {
				t.Errorf("%s: got %#v %v, want %#v %v", source, got, diags, want, wantDiags)
			}
		}
	}
}
