package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/provider"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

// hostileKey would end a script, a code span or a terminal's line, if it were not kept as text.
const hostileKey = "</script><img src=x onerror=alert(1)>```\x1b[2J"

// oneType gives every type the same schema.
type oneType struct{ *schema.Resource }

func (o oneType) Lookup(addr.Mode, string) *schema.Resource { return o.Resource }
func (oneType) Names(addr.Mode) []string                    { return nil }

func testSchemas() schema.Set {
	return schema.Set{addr.Builtin(): {Types: oneType{&schema.Resource{Block: &schema.Block{Attributes: map[string]*schema.Attribute{
		"id": {Type: cty.String}, "parent": {Type: cty.String}, "password": {Type: cty.String, Sensitive: true},
		"tags": {Type: cty.Map(cty.String)},
	}}}}}}
}

func instance(text string) addr.Instance {
	i, err := addr.ParseInstance(text)
	if err != nil {
		panic(err)
	}
	return i
}

func object(id, parent cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{
		"id": id, "parent": parent, "password": cty.StringVal("CANARY"),
		"tags": cty.MapVal(map[string]cty.Value{
			"copy": cty.StringVal("CANARY").Mark(value.Hidden), "note": cty.StringVal(hostileKey + "\n- x"),
		}),
	})
}

func change(at addr.Instance, action plan.Action, causes ...plan.Cause) *plan.Change {
	c := &plan.Change{
		Addr: at.Current(), Previous: at, Provider: addr.ProviderConfig{Provider: addr.Builtin()}, Action: action, Causes: causes,
		Before: object(cty.StringVal("i-1"), cty.StringVal("old")), After: object(cty.StringVal("i-1"), cty.StringVal("new")),
	}
	switch {
	case action == plan.Create:
		c.Before = cty.NullVal(c.After.Type())
	case action == plan.Delete:
		c.After = cty.NullVal(c.Before.Type())
	case action.IsReplace():
		c.After, c.ReplacePaths = object(cty.UnknownVal(cty.String), cty.UnknownVal(cty.String)), []cty.Path{cty.GetAttrPath("parent")}
	}
	return c
}

func edit(attribute string) plan.Cause {
	return plan.Cause{Kind: plan.CauseEdit, Attribute: attribute, Place: hcl.Range{Filename: "network.tf", Start: hcl.Pos{Line: 12}}}
}

func unknownFrom(source addr.Instance, attribute string) plan.Cause {
	return plan.Cause{Kind: plan.CauseUnknown, Attribute: attribute, Source: source}
}

// samplePlan has a subnet that forces a server, which forces a record in a module, among other changes.
func samplePlan() *plan.Plan {
	subnet, server := instance("aws_subnet.a"), instance("aws_instance.web")
	changes := &plan.Changes{}
	changes.Add(change(subnet, plan.CreateThenDelete, edit("cidr_block"), plan.Cause{Kind: plan.CauseInherited, Source: server}))
	changes.Add(change(server, plan.CreateThenDelete, unknownFrom(subnet, "subnet_id")))
	changes.Add(change(instance("module.dns.aws_record.web"), plan.Update, unknownFrom(server, "records")))
	changes.Add(change(instance("module.dns.aws_record.old"), plan.Delete))
	changes.Add(change(instance("aws_bucket.logs").At(addr.StringKey(hostileKey)), plan.Create))
	changes.Add(change(instance("aws_bucket.same"), plan.NoOp))
	unknown := instance("aws_eip.n").At(addr.UnknownKey())
	changes.Defer(&plan.Deferred{
		Addr: unknown, Previous: unknown, Reason: provider.InstanceCountUnknown, WaitsOn: "aws_instance.web.id", Action: plan.Create,
	})
	changes.AddOutput(&plan.OutputChange{Name: "copy", Action: plan.Create, After: cty.StringVal("CANARY"), Hidden: true})
	changes.Close()
	return &plan.Plan{Changes: changes}
}

// saved returns the plan as a file, with the diagnostics of its run.
func saved(t testing.TB, p *plan.Plan, list ...*hcl.Diagnostic) *plan.File {
	recorded, err := Record(list, Options{})
	check(t, err)
	return &plan.File{Plan: p, Diagnostics: recorded}
}

func link(n int) addr.Instance {
	return addr.Resource{Type: "chain_link", Name: fmt.Sprint("n", n)}.In(addr.ModuleInstance{}).At(addr.Key{})
}

// chainPlan has n replacements, each caused by the one before.
func chainPlan(n int) *plan.Plan {
	changes := &plan.Changes{}
	changes.Add(change(link(0), plan.DeleteThenCreate, edit("parent")))
	for i := 1; i < n; i++ {
		changes.Add(change(link(i), plan.DeleteThenCreate, unknownFrom(link(i-1), "parent")))
	}
	changes.Close()
	return &plan.Plan{Changes: changes}
}

// expect checks that the text holds each wanted part, in order, and no secret.
func expect(t *testing.T, text string, wanted ...string) {
	t.Helper()
	rest := text
	for _, part := range wanted {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("missing or out of order:\n%s\nin:\n%s", part, text)
		}
	}
	if strings.Contains(text, "CANARY") || strings.Contains(text, "\x1b[2J") {
		t.Errorf("a secret or a control character is shown:\n%s", text)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
