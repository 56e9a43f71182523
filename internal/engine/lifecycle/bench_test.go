package lifecycle

import (
	"context"
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/provider"
	"loam/internal/provider/schema"
)

// idle answers at once that nothing changes.
type idle struct {
	stub
	value cty.Value
}

func (p *idle) Upgrade(context.Context, string, provider.Stored) (cty.Value, diag.List) {
	return p.value, nil
}

func (p *idle) Read(context.Context, provider.ReadRequest) (provider.Reply, diag.List) {
	return provider.Reply{Object: provider.Object{Value: p.value}}, nil
}

func (p *idle) Plan(context.Context, provider.PlanRequest) (provider.Reply, diag.List) {
	return provider.Reply{Object: provider.Object{Value: p.value}}, nil
}

// BenchmarkNoOp is Loam's own share of planning an unchanged object.
func BenchmarkNoOp(b *testing.B) {
	for _, size := range []int{2, 60} {
		b.Run(fmt.Sprint(size, " attributes"), func(b *testing.B) {
			block, attributes := &schema.Block{Attributes: map[string]*schema.Attribute{}}, map[string]cty.Value{}
			for i := range size {
				name := fmt.Sprint("attribute_", i)
				block.Attributes[name], attributes[name] = &schema.Attribute{
					Type: cty.String, Optional: true, Computed: i%2 == 0,
				}, cty.StringVal(name)
			}
			client := &idle{value: cty.ObjectVal(attributes)}
			r := client.resource()
			r.Client, r.Schema = client, &schema.Resource{Block: block}
			stored := r.Store(Object{Value: client.value})
			for b.Loop() {
				prior, _ := r.Load(b.Context(), stored)
				prior, _, _ = r.Refresh(b.Context(), prior)
				r.Store(prior)
				change, _, _ := r.Plan(b.Context(), Request{Prior: prior, Config: client.value})
				if change.Action != plan.NoOp {
					b.Fatal(change.Action)
				}
			}
		})
	}
}
