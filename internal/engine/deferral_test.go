package engine_test

import (
	"context"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/provider"
)

// unreadable makes the provider of the objects named base defer each refresh, and nothing else.
type unreadable struct{ provider.Client }

func (unreadable) Provider(addr.ProviderConfig) (provider.Client, bool) { return nil, false }
func (unreadable) Module(addr.ModuleInstance) (cty.Value, bool)         { return cty.NilVal, false }

func (unreadable) Resource(at addr.Instance, _ addr.ProviderConfig, client provider.Client) provider.Client {
	if at.Name == "base" {
		return unreadable{client}
	}
	return client
}

func (unreadable) Read(context.Context, provider.ReadRequest) (provider.Reply, diag.List) {
	return provider.Reply{Deferred: provider.AbsentPrerequisite}, nil
}

func TestDeferredRefresh(t *testing.T) {
	f := newFixture(t, nil)
	f.round(t.Context(), plan.Normal, 1)
	f.engine.Overrides = unreadable{}
	inputs := engine.Inputs{"v": {Value: cty.NumberIntVal(2)}}
	for _, refresh := range []plan.Refresh{plan.RefreshAll, plan.RefreshChanged} {
		p, diags := f.engine.Plan(t.Context(), f.state, engine.PlanRequest{Options: plan.Options{Refresh: refresh}, Inputs: inputs})
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		for _, change := range p.Changes.All() {
			if change.Addr.Name == "base" {
				t.Errorf("refresh %d: %s is planned from an object that could not be read", refresh, change.Addr)
			}
		}
	}
	_, diags := f.engine.Plan(t.Context(), f.state, engine.PlanRequest{Options: plan.Options{Mode: plan.RefreshOnly}, Inputs: inputs})
	if len(diags) != 5 || diags[0].Summary != "Provider deferred a refresh" {
		t.Errorf("a refresh says: %v", diags)
	}
}
