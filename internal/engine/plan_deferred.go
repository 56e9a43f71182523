package engine

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/lifecycle"
	"loam/internal/engine/plan"
	"loam/internal/provider"
	"loam/internal/value"
)

// deferBlock leaves a block to a later round, because its instances are unknown or it follows from something deferred.
func (p *planner) deferBlock(b *eval.Block) eval.Status {
	if b.Node.Is(addr.Ephemeral) {
		return eval.Status{}
	}
	p.workers.Each(len(b.Keys), func(index int) {
		at := b.Addr().At(b.Keys[index])
		deferred := &plan.Deferred{
			Addr: at, Provider: b.Node.Binding.Config, Reason: provider.DeferredPrerequisite, WaitsOn: b.Status.WaitsOn, Action: p.likelyAction(at),
		}
		if !isExact(at) {
			deferred.Reason = provider.InstanceCountUnknown
		}
		if p.selection.has(at) {
			p.postpone(deferred, b)
		}
	})
	return eval.Status{}
}

// deferInstance leaves an object of an instance to a later round, because its provider asks.
func (p *planner) deferInstance(i *instance, at addr.Object, likely plan.Action, reason provider.Deferral) (cty.Value, eval.Status) {
	waitsOn := "the configuration of " + i.Provider.String()
	switch reason {
	case provider.ResourceConfigUnknown:
		waitsOn = "the unknown arguments of " + i.Addr.String()
	case provider.AbsentPrerequisite:
		waitsOn = "something that " + i.Addr.String() + " needs and that does not exist yet"
	}
	if p.RefuseDeferral || p.Mode == plan.Destroy && i.Addr.Mode == addr.Managed {
		i.report(diag.Errorf("Provider deferred changes", "The provider cannot plan this object until %s is settled. Apply that first, with -target.", waitsOn))
		return cty.NilVal, failure
	}
	if p.Mode == plan.RefreshOnly {
		i.report(diag.Warnf("Provider deferred a refresh", "%s stays as it is stored: the provider cannot read it until %s is settled.", at, waitsOn))
	}
	if p.Mode != plan.Normal {
		p.postRefreshed(at, postponed)
		return i.unknown(), eval.Status{}
	} else if likely == plan.Delete {
		p.post(at, postponed)
	}
	p.postpone(&plan.Deferred{Addr: i.Addr, Provider: i.Provider, Reason: reason, WaitsOn: waitsOn, Action: likely}, i.block)
	return i.unknown(), eval.Status{WaitsOn: waitsOn}
}

// deferUndecided deals with an object that may have lost its instance, as a later round will tell.
// Where its resource is deferred with unknown keys, that deferral can stand for it.
func (p *planner) deferUndecided(s *stored, isOpen bool) {
	node := p.graph.Resource(s.Addr.Config())
	_, status := p.evaluator.Value(node, s.Addr.Module)
	b := p.evaluator.Block(node, s.Addr.Module)
	switch {
	case status.Failed, isOpen && (b == nil || !b.Known()):
	case s.Addr.Mode == addr.Data:
		p.post(s.Addr, postponed)
	case status.WaitsOn != "":
		p.deferRemoval(s, status.WaitsOn)
	}
}

func (p *planner) deferRemoval(s *stored, waitsOn string) {
	p.post(s.Addr, postponed)
	p.plan.Changes.Defer(&plan.Deferred{
		Addr: s.Addr.Instance, Provider: s.Provider, Reason: provider.DeferredPrerequisite, WaitsOn: waitsOn, Action: plan.Delete,
	})
}

// likelyAction is what a later round may do to a declared instance.
func (p *planner) likelyAction(at addr.Instance) plan.Action {
	switch {
	case at.Mode != addr.Managed:
		return plan.Read
	case p.stored[at.Current()] == nil:
		return plan.Create
	}
	return plan.Update
}

// postpone adds a deferral to the plan, with what is known of an object that is yet to come.
func (p *planner) postpone(d *plan.Deferred, b *eval.Block) {
	if d.Action == plan.Create || d.Action == plan.Read {
		d.Preview = p.preview(d.Addr, b)
	}
	p.plan.Changes.Defer(d)
}

// preview evaluates the arguments of an instance that is not planned. It reports no error, since the instance may turn out not to exist.
func (p *planner) preview(at addr.Instance, b *eval.Block) cty.Value {
	r := lifecycle.Resource{Addr: at, Schema: p.schemas.Resource(b.Node.Binding.Config.Provider, at.Resource)}
	settings, diags := p.decode(&b.Node.Resource.Body, r.Schema.Block, b.Context(at.Key, cty.NilVal))
	if diags.HasErrors() || value.Has(r.Schema.Block.WithoutWriteOnly(settings), value.Ephemeral) {
		return cty.NilVal
	}
	return r.PlanRead(settings)
}
