package genconfig

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/lifecycle"
	"loam/internal/provider"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

func instance(typeName string) addr.Instance {
	return addr.Resource{Type: typeName, Name: "a"}.In(addr.ModuleInstance{}).At(addr.Key{})
}

func parse(t *testing.T, source string) *hclsyntax.Body {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(source), "generated.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags, source)
	}
	return file.Body.(*hclsyntax.Body)
}

func evaluate(t *testing.T, b *schema.Block, body *hclsyntax.Body) cty.Value {
	t.Helper()
	v, diags := b.Prepare(body, nil).Value(&hcl.EvalContext{Functions: map[string]function.Function{"jsonencode": stdlib.JSONEncodeFunc}})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return v
}

// picky rejects a zero mask, a zone beside its id, and, without saying where, an empty hop.
type picky struct{ provider.Client }

func (picky) GenerateConfig(context.Context, string, cty.Value) (cty.Value, diag.List) {
	return cty.NilVal, nil
}

// Plan keeps the prior spelling of a policy, but not of any other JSON.
func (picky) Plan(_ context.Context, r provider.PlanRequest) (provider.Reply, diag.List) {
	planned := r.Proposed.AsValueMap()
	planned["policy"] = r.Prior.Value.GetAttr("policy")
	return provider.Reply{Object: provider.Object{Value: cty.ObjectVal(planned)}}, nil
}

func (picky) Validate(_ context.Context, r provider.ValidateRequest) diag.List {
	var diags diag.List
	reject := func(applies bool, path cty.Path) {
		if applies {
			diags = append(diags, &hcl.Diagnostic{
				Severity: hcl.DiagError, Summary: "Rejected " + value.PathString(path), Extra: diag.Context{Path: path},
			})
		}
	}
	set := func(name string) bool { return !r.Config.GetAttr(name).IsNull() }
	reject(r.Config.GetAttr("mask").RawEquals(cty.Zero), cty.GetAttrPath("mask"))
	reject(set("zone") && set("zone_id"), cty.GetAttrPath("zone"))
	reject(set("zone") && set("zone_id"), cty.GetAttrPath("zone_id"))
	reject(!set("password"), cty.GetAttrPath("password"))
	for _, route := range r.Config.GetAttr("route").Elements() {
		reject(route.GetAttr("hops").RawEquals(cty.Zero), nil)
	}
	return diags
}

func TestResource(t *testing.T) {
	optional := func(ty cty.Type) *schema.Attribute { return &schema.Attribute{Type: ty, Optional: true} }
	either := &schema.Attribute{Type: cty.String, Optional: true, Computed: true}
	part := &schema.Block{
		Attributes: map[string]*schema.Attribute{"hops": optional(cty.Number), "key": {Type: cty.String, Optional: true, Sensitive: true}},
	}
	b := &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"id": either, "zone": either, "zone_id": either, "arn": {Type: cty.String, Computed: true},
			"old":      {Type: cty.Bool, Optional: true, Doc: schema.Doc{Deprecated: true}},
			"password": {Type: cty.String, Required: true, Sensitive: true},
			"mask":     optional(cty.Number), "size": optional(cty.Number), "note": optional(cty.String), "policy": optional(cty.String),
			"spaced": optional(cty.String),
			"tags":   optional(cty.Map(cty.String)),
			"peers":  {Optional: true, Nested: &schema.Nested{Nesting: schema.NestingMap, Block: part}},
		},
		Blocks: map[string]*schema.Nested{"route": {Nesting: schema.NestingSet, Block: part}},
	}
	state := evaluate(t, b, parse(t, `
		id = "i"
		zone = "z"
		zone_id = "z1"
		old = true
		password = "CANARY"
		mask = 0
		size = 0
		note = ""
		policy = jsonencode({a = ["$${x}", 1.5]})
		spaced = "{ }"
		tags = {"for" = "x", "g h" = "%%{c}\n"}
		peers = {"p q" = {hops = 1, key = "CANARY"}}
		route { hops = 0 }
		route { hops = 2 }`))
	r := lifecycle.Resource{Client: picky{}, Addr: instance("cloud_net"), Schema: &schema.Resource{Block: b}}
	text, config, diags := Resource(t.Context(), r, "cloud.west", value.Marks{Sensitive: b.SensitivePaths(state)}.Apply(state))
	const want = `resource "cloud_net" "a" {
  provider = cloud.west
  mask     = null
  note     = null
  password = null # sensitive
  peers = {
    "p q" = {
      hops = 1
      key  = null # sensitive
    }
  }
  policy = jsonencode({
    a = ["$${x}", 1.5]
  })
  size   = 0
  spaced = "{ }"
  tags = {
    "for" = "x"
    "g h" = "%%{c}\n"
  }
  zone = "z"
  route {
    hops = 2
    key  = null # sensitive
  }
  route {
    hops = null
    key  = null # sensitive
  }
}`
	if text != want {
		t.Errorf("got\n%s", text)
	}
	if diags.HasErrors() || len(diags) != 1 || diags[0].Summary != "Rejected password" {
		t.Error(diags)
	}
	again := evaluate(t, b, parse(t, strings.Replace(text, "provider = cloud.west", "", 1)).Blocks[0].Body)
	if !again.RawEquals(config) {
		t.Errorf("the text gives %#v, not %#v", again, config)
	}
}

func TestJSONIsRespelledOnlyWhereThatPlansNoChange(t *testing.T) {
	b := &schema.Block{Attributes: map[string]*schema.Attribute{"route": {Type: cty.List(cty.String), Optional: true}}}
	for _, name := range []string{"mask", "zone", "zone_id", "password", "policy", "text"} {
		b.Attributes[name] = &schema.Attribute{Type: cty.String, Optional: true}
	}
	r := lifecycle.Resource{Client: picky{}, Addr: instance("cloud_net"), Schema: &schema.Resource{Block: b}}
	for name, want := range map[string]string{"policy": "jsonencode([1])", "text": `"[ 1 ]"`} {
		text, _, _ := Resource(t.Context(), r, "", evaluate(t, b, parse(t, "route = []\npassword = 1\n"+name+` = "[ 1 ]"`)))
		if !strings.Contains(text, want) {
			t.Errorf("want %s in\n%s", want, text)
		}
	}
}

func TestImport(t *testing.T) {
	got := Import(instance("cloud_net"), "cloud", cty.ObjectVal(map[string]cty.Value{
		"id": cty.StringVal("${x}"), "region": cty.NullVal(cty.String),
	}))
	const want = `import {
  to       = cloud_net.a
  provider = cloud
  identity = {
    id     = "$${x}"
    region = null
  }
}`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
