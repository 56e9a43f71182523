package lifecycle

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

func diskSchema() *schema.Resource {
	part := &schema.Block{Attributes: map[string]*schema.Attribute{
		"name": {Type: cty.String, Optional: true}, "id": {Type: cty.String, Computed: true},
	}}
	return &schema.Resource{
		Version: 2, IdentityVersion: 1,
		Identity: &schema.Block{
			Attributes: map[string]*schema.Attribute{
				"name": {Type: cty.String, Required: true}, "zone": {Type: cty.String, Optional: true},
			},
		},
		Block: &schema.Block{
			Attributes: map[string]*schema.Attribute{
				"id": {Type: cty.String, Computed: true}, "zone": {Type: cty.String, Optional: true, Computed: true},
				"size": {Type: cty.Number, Optional: true}, "tags": {Type: cty.Map(cty.String), Optional: true},
				"any": {Type: cty.DynamicPseudoType, Optional: true}, "wo": {Type: cty.String, Optional: true, WriteOnly: true},
				"one": {Nested: &schema.Nested{Nesting: schema.NestingSingle, Block: part}, Optional: true, Computed: true},
			},
			Blocks: map[string]*schema.Nested{
				"list": {Nesting: schema.NestingList, Block: part}, "set": {Nesting: schema.NestingSet, Block: part},
				"map": {Nesting: schema.NestingMap, Block: part},
				"login": {
					Nesting: schema.NestingSingle, Block: &schema.Block{
						Attributes: map[string]*schema.Attribute{"pin": {Type: cty.String, Optional: true, Sensitive: true}},
					},
				},
			},
		},
	}
}

// eval knows unknown, anything, unknownMap, tomap and a function for each mark.
func eval(t testing.TB, source string) cty.Value {
	t.Helper()
	marker := func(mark value.Mark) function.Function {
		return function.New(&function.Spec{
			Params: []function.Parameter{{Type: cty.DynamicPseudoType, AllowMarked: true}},
			Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
			Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0].Mark(mark), nil },
		})
	}
	e, diags := hclsyntax.ParseExpression([]byte(source), "test", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	v, diags := e.Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{
			"unknown": cty.UnknownVal(cty.String), "anything": cty.DynamicVal, "unknownMap": cty.UnknownVal(cty.Map(cty.String)),
		},
		Functions: map[string]function.Function{
			"sensitive": marker(value.Sensitive), "hidden": marker(value.Hidden), "ephemeral": marker(value.Ephemeral),
			"tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		},
	})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return v
}

// disk reads the attributes of an object, or "null".
func disk(t testing.TB, source string) cty.Value {
	t.Helper()
	if source != "null" {
		source = "{" + source + "}"
	}
	v, err := diskSchema().Block.Coerce(eval(t, source))
	if err != nil {
		t.Fatal(source, err)
	}
	return v
}

func assertDisk(t *testing.T, got cty.Value, want string) {
	t.Helper()
	if !present(got) && want == "null" {
		return
	}
	if !got.RawEquals(disk(t, want)) {
		t.Errorf("got %#v\nwant %s", got, want)
	}
}

// assertDiags wants none for "", and else one message that holds want. No message may show a canary.
func assertDiags(t *testing.T, diags diag.List, want string) {
	t.Helper()
	var all strings.Builder
	for _, d := range diags {
		all.WriteString(d.Error())
	}
	if text := all.String(); (want == "") != (text == "") || !strings.Contains(text, want) || strings.Contains(text, "CANARY") {
		t.Errorf("got diagnostics %q, want %q", text, want)
	}
}

// stub is a provider that plans what is proposed and applies what is planned, unless told otherwise.
type stub struct {
	provider.Client
	edit    func(*provider.Reply) // changes each reply
	diags   diag.List
	imports []provider.Imported

	plans    []provider.PlanRequest
	applies  []provider.ApplyRequest
	upgrades []provider.Stored
}

func (s *stub) resource() Resource {
	return Resource{
		Client: s, Schema: diskSchema(),
		Provider: addr.ProviderConfig{Provider: addr.Provider{Host: "example.com", Namespace: "a", Type: "cloud"}},
		Addr:     addr.Resource{Type: "cloud_disk", Name: "a"}.In(addr.ModuleInstance{}).At(addr.Key{}),
	}
}

func (s *stub) reply(object provider.Object) (provider.Reply, diag.List) {
	if object.Value.ContainsMarked() {
		panic("a marked value reached the provider")
	}
	reply := provider.Reply{Object: object}
	if s.edit != nil {
		s.edit(&reply)
	}
	return reply, s.diags
}

func (s *stub) Validate(context.Context, provider.ValidateRequest) diag.List { return nil }

func (s *stub) Plan(_ context.Context, r provider.PlanRequest) (provider.Reply, diag.List) {
	s.plans = append(s.plans, r)
	planned := diskSchema().Block.WithoutWriteOnly(r.Proposed)
	return s.reply(provider.Object{Value: planned, Private: append([]byte("planned "), r.Prior.Private...), Identity: r.Prior.Identity})
}

func (s *stub) Apply(_ context.Context, r provider.ApplyRequest) (provider.Reply, diag.List) {
	s.applies = append(s.applies, r)
	return s.reply(r.Planned)
}

func (s *stub) Read(_ context.Context, r provider.ReadRequest) (provider.Reply, diag.List) {
	return s.reply(r.Prior)
}

func (s *stub) ReadData(_ context.Context, r provider.DataRequest) (provider.Reply, diag.List) {
	return s.reply(provider.Object{Value: r.Config})
}

func (s *stub) Import(context.Context, provider.ImportRequest) ([]provider.Imported, diag.List) {
	return s.imports, nil
}

func (s *stub) Upgrade(_ context.Context, _ string, stored provider.Stored) (cty.Value, diag.List) {
	s.upgrades = append(s.upgrades, stored)
	v, err := ctyjson.Unmarshal(stored.JSON, diskSchema().Block.Type())
	return v, diag.FromError("Cannot upgrade", err)
}

func (s *stub) UpgradeIdentity(context.Context, string, provider.Stored) (cty.Value, diag.List) {
	return identityOf("upgraded"), nil
}

func identityOf(name string) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal(name), "zone": cty.NullVal(cty.String)})
}
