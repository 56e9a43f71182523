package engine

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/provider"
	"loam/internal/state"
)

// declares tells whether the configuration has the instance.
func (p *planner) declares(at addr.Instance) eval.Presence {
	node := p.graph.Resource(at.Config())
	if node == nil {
		return eval.Absent
	}
	if !p.selection.nodes.Has(node) {
		return eval.Undecided
	}
	if presence := p.evaluator.Declares(at.Module); presence != eval.Present {
		return presence
	}
	switch b := p.evaluator.Block(node, at.Module); {
	case b == nil || !b.Known():
		return eval.Undecided
	case b.Has(at.Key):
		return eval.Present
	case b.Status.WaitsOn != "":
		return eval.Undecided
	}
	return eval.Absent
}

// planOrphans deals with the objects that no declared instance claimed, deposed ones included.
func (p *planner) planOrphans() {
	var orphans []*stored
	open := openDeferrals(p.plan.Changes)
	for _, entry := range p.entries {
		s := p.stored[entry.Addr]
		if s.claimed || !p.selection.has(s.Addr.Instance) {
			continue
		}
		switch presence := p.declares(s.Addr.Instance); {
		case s.Addr.Mode == addr.Data && presence == eval.Absent:
			p.setPrior(s.Addr, nil)
			p.post(s.Addr, unchanged)
		case s.Addr.Mode != addr.Data && (p.Mode == plan.RefreshOnly || s.Addr.Deposed != "" || presence == eval.Absent):
			orphans = append(orphans, s)
		case presence == eval.Undecided:
			p.deferUndecided(s, open[s.Addr.Config()])
		}
	}
	held := order.Held(p.moved.State, p.plan.Changes)
	p.eachStored(orphans, func(i *instance, s *stored) {
		if p.Mode == plan.Normal {
			p.planRemoval(i, s, held[s.Addr.Config()])
		} else {
			p.post(s.Addr, unchanged)
		}
	})
	for _, change := range p.plan.Changes.All() {
		if held[change.Addr.Config()] && change.Action.Destroys() && !order.IsLate(change) {
			p.report(diag.Warnf("Destroy comes before its deferred dependents",
				"%s will be destroyed while objects that depend on it wait for a later round. If they need it until then, set create_before_destroy on it.", change.Addr))
		}
	}
}

func (p *planner) planDestroy() {
	var doomed []*stored
	for _, entry := range p.selection.doomed(p.moved.State) {
		if entry.Addr.Mode == addr.Managed {
			doomed = append(doomed, p.stored[entry.Addr])
		} else {
			p.post(entry.Addr, unchanged) // the apply drops it from the state
		}
	}
	p.eachStored(doomed, func(i *instance, s *stored) { p.planRemoval(i, s, false) })
}

// eachStored refreshes objects on the workers, and visits those that it could.
func (p *planner) eachStored(objects []*stored, visit func(*instance, *stored)) {
	bound := make([]*instance, len(objects))
	for index, s := range objects {
		bound[index] = p.bindStored(s)
	}
	p.workers.Each(len(objects), func(index int) {
		i, s := bound[index], objects[index]
		if i == nil || p.evaluator.Stopped() {
			return
		}
		if p.load(i, s); !p.forgets(s) { // an object that is let go may be out of reach by now
			p.refresh(i, s)
		}
		if s.deferred != provider.NotDeferred {
			p.deferInstance(i, s.Addr, plan.Delete, s.deferred)
		} else if !s.failed {
			if !s.claimed {
				p.keep(i, s, nil)
			}
			visit(i, s)
		}
	})
}

// bindStored uses the block's provider where there is a block, and else the one in the state.
func (p *planner) bindStored(s *stored) *instance {
	node := p.graph.Resource(s.Addr.Config())
	at, diags := p.storedProvider(s.Addr, s.Provider)
	var b *eval.Block
	if node != nil {
		if node.Binding.Key == nil {
			at, diags = node.Binding.Config, nil
		}
		if p.selection.nodes.Has(node) || node.Resource.PreventDestroy != nil {
			b = p.evaluator.Block(node, s.Addr.Module)
		}
	}
	if !p.report(diags) {
		return nil
	}
	if via := p.connect(at); via != nil {
		return p.bind(s.Addr.Instance, via, b)
	}
	return nil
}

// planRemoval plans to destroy or forget an object. A late destroy that is held waits for a later round.
func (p *planner) planRemoval(i *instance, s *stored, held bool) {
	if !s.object.Exists() {
		p.post(s.Addr, unchanged)
		return
	}
	var change *plan.Change
	if p.forgets(s) {
		change = &plan.Change{Provider: i.Provider, Action: plan.Forget, Before: s.object.Value, BeforeIdentity: s.object.Identity, After: cty.NullVal(i.Schema.Block.Type())}
	} else {
		planned, deferred, diags := i.PlanDestroy(p.calls, s.object)
		if !i.report(diags) {
			return
		} else if deferred != provider.NotDeferred {
			p.deferInstance(i, s.Addr, plan.Delete, deferred)
			return
		}
		change = planned
	}
	change.Addr, change.Previous = s.Addr, s.previous
	change.CreateBeforeDestroy = s.CreateBeforeDestroy || p.early[i.node] != nil
	if s.Addr.Deposed == "" && p.Mode == plan.Normal {
		change.Reason = p.removalReason(i, s)
	}
	if held && order.IsLate(change) {
		p.deferRemoval(s, "its deferred dependents")
		return
	}
	p.plan.Changes.Add(change)
	if change.Action == plan.Delete && s.Addr.Deposed == "" {
		p.mayDestroy(i)
	}
}

func (p *planner) forgets(s *stored) bool {
	removal := p.Config.Removal(s.Addr.Config())
	return removal != nil && !removal.Destroy && p.Mode == plan.Normal
}

// forgetWarning names the objects that a plan lets go, which its totals make easy to miss.
func forgetWarning(changes *plan.Changes) diag.List {
	var list strings.Builder
	for _, change := range changes.All() {
		if change.Action == plan.Forget {
			list.WriteString("\n - " + change.Addr.String())
		}
	}
	if list.Len() == 0 {
		return nil
	}
	return diag.Warnf("Some objects will no longer be managed by Loam",
		"This plan drops these objects from the state, and does not destroy them:%s\n\nTo manage one again, import it.", &list)
}

func (p *planner) removalReason(i *instance, s *stored) plan.Reason {
	key := i.Addr.Key
	switch {
	case i.node == nil && s.previous != i.Addr:
		return plan.DeleteNoMoveTarget
	case i.node == nil:
		return plan.DeleteNoConfig
	case i.block == nil:
		return plan.DeleteNoModule
	case i.block.Repeat == eval.Count && key.Kind == addr.KeyInt:
		return plan.DeleteCountIndex
	case i.block.Repeat == eval.ForEach && key.Kind == addr.KeyString:
		return plan.DeleteEachKey
	case i.block.Repeat == eval.Enabled && key.IsNone():
		return plan.DeleteDisabled
	}
	return plan.DeleteWrongRepeat
}

// dropData removes the data sources that a destroy covers.
func dropData(s *state.State, doomed []state.Entry) {
	for _, entry := range slices.DeleteFunc(doomed, func(e state.Entry) bool { return e.Addr.Mode != addr.Data }) {
		s.Set(entry.Addr, nil)
	}
}
