package funcs_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"loam/internal/host"
	"loam/internal/lang/funcs"
	"loam/internal/value"
)

func newContext(env funcs.Env) *hcl.EvalContext {
	process, _ := host.OfProcess()
	env.Host, env.Console = process.In("testdata"), true
	return &hcl.EvalContext{Functions: funcs.Table(env), Variables: map[string]cty.Value{"local": cty.ObjectVal(map[string]cty.Value{
		"u":      cty.DynamicVal,
		"us":     cty.UnknownVal(cty.String),
		"un":     cty.UnknownVal(cty.Number),
		"ub":     cty.UnknownVal(cty.Bool),
		"ul":     cty.UnknownVal(cty.List(cty.String)).RefineNotNull(),
		"e":      cty.StringVal("eph").Mark(value.Ephemeral),
		"hidden": cty.StringVal("copy").Mark(value.Hidden),
		"t":      cty.StringVal("Hi ${name}"),
		"st":     cty.StringVal("Hi ${name}").Mark(value.Sensitive),
		"one":    cty.StringVal("${name}"),
		"rec":    cty.StringVal("${templatestring(t, {t=t})}"),
		"tf":     cty.StringVal(`${templatefile("hello.tpl", {name=1})}`),
	})}}
}

func evaluate(t *testing.T, ctx *hcl.EvalContext, source string) (cty.Value, hcl.Diagnostics) {
	t.Helper()
	e, diags := hclsyntax.ParseExpression([]byte(source), "test.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return e.Value(ctx)
}

// show writes a value on one line, much as the console does.
func show(v cty.Value) string {
	if ty, ok := funcs.TypeResult(v); ok {
		return strings.ReplaceAll(typeexpr.TypeString(ty), "any", "dynamic")
	}
	ty := v.Type()
	kind, _, _ := strings.Cut(ty.FriendlyName(), " ")
	switch {
	case !v.IsKnown():
		return "unknown"
	case v.HasMark(value.Sensitive):
		return "sensitive"
	case v.HasMark(value.Hidden):
		return "hidden"
	case v.HasMark(value.Ephemeral):
		return "ephemeral"
	case v.IsNull():
		return strings.TrimSuffix("null "+kind, " dynamic")
	case ty == cty.String:
		return fmt.Sprintf("%q", v.AsString())
	case ty == cty.Number:
		return v.AsBigFloat().Text('f', -1)
	case ty == cty.Bool:
		return fmt.Sprint(v.True())
	}
	var items, pairs []string
	for key, item := range v.Elements() {
		items, pairs = append(items, show(item)), append(pairs, show(key)+" = "+show(item))
	}
	text := "[" + strings.Join(items, ", ") + "]"
	if ty.IsMapType() || ty.IsObjectType() {
		text = "{" + strings.Join(pairs, " ") + "}"
	}
	if ty.IsCollectionType() {
		return "to" + kind + "(" + text + ")"
	}
	return text
}

func TestCalls(t *testing.T) {
	table, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	ctx := newContext(funcs.Env{PlanTime: time.Date(2024, 2, 29, 23, 5, 0, 0, time.UTC)})
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		source, want, _ := strings.Cut(line, " => ")
		v, diags := evaluate(t, ctx, source)
		got := "error"
		if !diags.HasErrors() {
			got = show(v)
		}
		if got != want {
			t.Errorf("%s\ngot  %s %v\nwant %s", source, got, diags, want)
		}
	}
}

func TestUnknownWhilePlanning(t *testing.T) {
	ctx := newContext(funcs.Env{Planning: true})
	for _, source := range []string{`timestamp()`, `uuid()`, `core::bcrypt("a")`, `plantimestamp()`, `templatestring("$${uuid()}", {})`} {
		if v, diags := evaluate(t, ctx, source); diags.HasErrors() || v.IsKnown() || v.Type() != cty.String {
			t.Errorf("%s = %#v, %v", source, v, diags)
		}
	}
}

func TestPowSurvivesEncoding(t *testing.T) {
	ctx := newContext(funcs.Env{})
	for _, source := range []string{`pow(2, 62)`, `pow(2, 64)`, `pow(-3, 101)`, `pow(2, 0.5)`, `pow(2, -70)`, `pow(10, 300)`} {
		v, _ := evaluate(t, ctx, source)
		packed, _ := msgpack.Marshal(v, cty.Number)
		planned, _ := msgpack.Unmarshal(packed, cty.Number)
		text, _ := ctyjson.Marshal(planned, cty.Number)
		stored, err := ctyjson.Unmarshal(text, cty.Number)
		if err != nil || !planned.RawEquals(v) || !stored.RawEquals(v) {
			t.Errorf("%s = %#v, then %#v, then %#v, %v", source, v, planned, stored, err)
		}
	}
}
