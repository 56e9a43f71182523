package expr_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/lang/expr"
	"loam/internal/lang/funcs"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

func sampleScope(extra map[string]function.Function) *hcl.EvalContext {
	return expr.NewScope(&hcl.EvalContext{Functions: funcs.Table(funcs.Env{Extra: extra, Optimize: expr.Optimize})}, map[string]cty.Value{
		"key": cty.StringVal("k"), "later": cty.UnknownVal(cty.String), "secret": cty.StringVal("CANARY").Mark(value.Sensitive),
		"brief": cty.StringVal("e").Mark(value.Ephemeral), "hidden": cty.StringVal("h").Mark(value.Hidden),
	})
}

func TestEmbeddedAddress(t *testing.T) {
	for source, want := range map[string]string{
		`a.b[0]`: "a.b[0]", `m.x[key].a.b[1 + 1]`: "m.x[k].a.b[2]", `a.b[hidden]`: "a.b[h]",
		`a.b[later]`: "not known", `a.b[secret]`: "sensitive", `a.b[brief]`: "ephemeral",
		`a.b[[key]]`: "a string or a number", `a.b[nope]`: "Unknown variable", `upper(key)`: "Invalid address",
	} {
		inJSON, _ := hcljson.ParseExpression(fmt.Appendf(nil, "%q", source), "test.tf.json")
		for _, e := range []hcl.Expression{parse(t, source), inJSON, expr.Optimize(parse(t, source))} {
			traversal, diags := expr.EmbeddedAddress(e, sampleScope(nil))
			got := diags.Error()
			for _, step := range traversal {
				switch step := step.(type) {
				case hcl.TraverseRoot:
					got = step.Name
				case hcl.TraverseAttr:
					got += "." + step.Name
				case hcl.TraverseIndex:
					key, _ := value.Convert(step.Key, cty.String)
					got += "[" + key.AsString() + "]"
				}
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", source, got, want)
			}
		}
	}
}

func TestProviderFunction(t *testing.T) {
	decl := &schema.Function{Params: []schema.Param{{Name: "items", Type: cty.List(cty.String)}}, Returns: cty.String}
	only := expr.ProviderFunction(decl, func(args []cty.Value) (cty.Value, error) {
		items := args[0].AsValueSlice()
		if len(items) > 1 {
			return cty.NilVal, errors.New("unwanted " + items[1].AsString())
		}
		return cty.StringVal(items[0].AsString()), nil
	})
	ctx := sampleScope(map[string]function.Function{"provider::p::only": only})
	for argument, want := range map[string]cty.Value{
		`[1]`: cty.StringVal("1"), `[later]`: cty.UnknownVal(cty.String), `[secret]`: ctx.Variables["secret"],
	} {
		if got, diags := parse(t, "provider::p::only("+argument+")").Value(ctx); !got.RawEquals(want) {
			t.Errorf("%s: got %#v, %v", argument, got, diags)
		}
	}
	for argument, want := range map[string]string{`[secret, key]`: "unwanted k", `[key, secret]`: "not shown"} {
		_, diags := parse(t, "provider::p::only("+argument+")").Value(ctx)
		if !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: got %v, want %s", argument, diags, want)
		}
	}
}

func TestLoopErrorsKeepSecrets(t *testing.T) {
	for _, source := range []string{
		`{for v in [secret, secret] : v => 1}`,
		`[for v in split(",", secret) : v + 1]`,
		`[for v in split(",", secret) : {for w in [v, v] : w => 1}]`,
	} {
		_, diags := expr.Optimize(parse(t, source)).Value(sampleScope(nil).NewChild())
		if len(diags) != 1 {
			t.Fatalf("%s: %v", source, diags)
		}
		v, _ := diags[0].Expression.Value(diags[0].EvalContext)
		if !v.HasMark(value.Sensitive) || strings.Contains(diags[0].Detail, "CANARY") {
			t.Errorf("%s: %s, with %#v", source, diags[0].Detail, v)
		}
	}
}

func TestFunctionsInLoopsKeepSecrets(t *testing.T) {
	for _, body := range []string{
		`tonumber(v)`, `file(v)`, `tobool(k)`, `jsondecode(v)`, `[for w in [k] : cidrhost(w, 1)]`, `try(tonumber(v))`,
		`(true ? {(k) = 1} : {a = []})`,
	} {
		for _, form := range []string{
			`[for k, v in MAP : BODY]`, `{for k, v in MAP : BODY => 1}`, `[for k, v in MAP : 1 if BODY]`,
			`"%{for k, v in MAP}${BODY}%{endfor}"`,
			`[for m in [MAP] : [for k, v in m : BODY]]`, `[for m in sensitive([{CANARY = "CANARY"}]) : [for k, v in m : BODY]]`,
		} {
			source := strings.NewReplacer("MAP", `{(secret) = "CANARY"}`, "BODY", body).Replace(form)
			inJSON, _ := hcljson.ParseExpression(fmt.Appendf(nil, `{"a": [%q]}`, "${"+source+"}"), "test.tf.json")
			for _, e := range []hcl.Expression{parse(t, source), inJSON} {
				_, diags := expr.Optimize(e).Value(sampleScope(nil).NewChild())
				text := fmt.Sprint(diags.Errs())
				if !diags.HasErrors() || strings.Contains(text, "CANARY") || strings.Contains(text, "'C'") {
					t.Errorf("%s: %s", source, text)
				}
			}
		}
	}
}
