package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/lifecycle"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/state"
)

func (p *planner) planManaged(i *instance) (cty.Value, eval.Status) {
	s := p.stored[i.Addr.Current()]
	if s != nil && p.Earlier.changeOf(s.Addr) != nil {
		return p.carryOver(i, s)
	}
	var importing *plan.Importing
	if s == nil {
		s = &stored{Entry: state.Entry{Addr: i.Addr.Current(), Object: &state.Object{}}, previous: i.Addr}
		if importing = p.importOf(i.node, i.Addr); importing != nil {
			p.importObject(i, s, importing)
		}
	} else if p.Refresh == plan.RefreshChanged && p.Mode == plan.Normal {
		p.load(i, s)
	} else {
		p.refresh(i, s)
	}
	s.claimed = true
	if s.failed {
		return cty.NilVal, failure
	} else if s.deferred != provider.NotDeferred {
		return p.deferInstance(i, s.Addr, p.likelyAction(i.Addr), s.deferred)
	} else if p.Mode != plan.Normal {
		return p.observe(i, s)
	}

	change, status := p.planChange(i, s)
	if change != nil && change.Action != plan.NoOp && p.Refresh == plan.RefreshChanged && importing == nil && s.object.Exists() {
		if p.refresh(i, s); s.failed {
			return cty.NilVal, failure
		} else if s.deferred != provider.NotDeferred {
			return p.deferInstance(i, s.Addr, plan.Update, s.deferred)
		}
		change, status = p.planChange(i, s)
	}
	if change == nil {
		return i.unknown(), status
	}
	change.Importing = importing
	if s.object.Exists() || s.Attrs != nil || s.Flatmap != nil {
		p.keep(i, s, func(object *state.Object) {
			// An object that changes goes by its stored dependencies until it has changed.
			if object.CreateBeforeDestroy = change.CreateBeforeDestroy; change.Action == plan.NoOp {
				i.describe(object)
			}
		})
	}
	p.plan.Changes.Add(change)
	if change.Action.IsReplace() && !p.mayDestroy(i) || change.Action.Creates() && !i.checkConnections(change.After) {
		return cty.NilVal, failure
	}
	return i.conclude(change.After)
}

// carryOver takes an instance as an earlier round left it: it is neither read nor planned again.
func (p *planner) carryOver(i *instance, s *stored) (cty.Value, eval.Status) {
	p.load(i, s)
	s.claimed = true
	if s.failed || !i.block.Check(i.Addr.Key, i.node.Resource.Preconditions, cty.NilVal) {
		return cty.NilVal, failure
	}
	p.plan.Changes.Add(&plan.Change{
		Addr: s.Addr, Previous: i.Addr, Provider: i.Provider, CreateBeforeDestroy: s.CreateBeforeDestroy,
		Before: s.object.Value, After: s.object.Value, BeforeIdentity: s.object.Identity, AfterIdentity: s.object.Identity,
	})
	return i.conclude(s.object.Value)
}

// planChange returns no change where planning failed or was deferred.
func (p *planner) planChange(i *instance, s *stored) (*plan.Change, eval.Status) {
	settings, ok := i.config()
	if !ok {
		return nil, failure
	}
	request := i.request(s.object, settings)
	request.CreateBeforeDestroy = p.early[i.node] != nil || p.pinned[i.node] != (addr.Instance{})
	triggers, ok := p.firedTriggers(i, s.object.Exists())
	if !ok {
		return nil, failure
	} else if len(triggers) > 0 {
		request.ForceReplace = plan.ReplaceByTriggers
	} else if slices.Contains(p.Replace, i.Addr) {
		request.ForceReplace = plan.ReplaceByRequest
	}
	change, deferred, diags := i.Plan(p.calls, request)
	if !i.report(diags) {
		return nil, failure
	} else if deferred != provider.NotDeferred {
		_, status := p.deferInstance(i, s.Addr, p.likelyAction(i.Addr), deferred)
		return nil, status
	}
	change.Previous, change.CreateBeforeDestroy = s.previous, p.early[i.node] != nil || change.Action == plan.CreateThenDelete
	if change.Action.IsReplace() {
		change.Causes = triggers
		if source := p.early[i.node]; source != nil && source != i.node {
			from := source.Resource.Addr.In(source.In.Path.Unkeyed())
			if source.In == i.node.In {
				from.Module = i.Addr.Module
			}
			change.Causes = append(change.Causes, plan.Cause{Kind: plan.CauseInherited, Source: from.At(addr.Key{}), Place: source.Range})
		} else if source == nil && request.CreateBeforeDestroy {
			change.Causes = append(change.Causes, plan.Cause{Kind: plan.CauseInherited, Source: p.pinned[i.node]})
		}
	}
	return change, eval.Status{}
}

func (i *instance) request(prior lifecycle.Object, settings cty.Value) lifecycle.Request {
	return lifecycle.Request{Prior: prior, Config: settings, IgnoreAll: i.node.Resource.IgnoreAll, Ignore: i.node.Resource.IgnoreChanges}
}

// spreadCreateBeforeDestroy maps each node that must create first to the resource that makes it so.
// The order spreads from a dependent to all that it depends on, or the two orders would form a cycle.
func (p *planner) spreadCreateBeforeDestroy() map[*config.Node]*config.Node {
	early := map[*config.Node]*config.Node{}
	var seeds []*config.Node
	for _, node := range p.graph.Nodes {
		if node.Is(addr.Managed) && node.Resource.CreateBeforeDestroy && p.selection.nodes.Has(node) && !p.selection.excludesWhole(node) {
			early[node], seeds = node, append(seeds, node)
		}
	}
	config.Visit(seeds, func(node *config.Node) bool {
		for _, dep := range node.Deps {
			if early[dep] == nil {
				early[dep] = early[node]
			}
		}
		return true
	})
	return early
}

// pinnedByLeftovers maps each node to an old object that depends on it and is destroyed late. That
// object must outlive the node's new object and precede its old one, so a replacement creates first.
func (p *planner) pinnedByLeftovers() map[*config.Node]addr.Instance {
	pinned := map[*config.Node]addr.Instance{}
	for _, entry := range p.entries {
		isLate := entry.Addr.Deposed != "" || entry.CreateBeforeDestroy && p.graph.Resource(entry.Addr.Config()) == nil
		if isLate && p.selection.has(entry.Addr.Instance) && !p.forgets(p.stored[entry.Addr]) {
			for _, dep := range entry.Dependencies {
				pinned[p.graph.Resource(dep)] = entry.Addr.Instance
			}
		}
	}
	return pinned
}

// mayDestroy enforces prevent_destroy. The block may be nil where the module instance is gone.
func (p *planner) mayDestroy(i *instance) bool {
	if i.node == nil || i.node.Resource.PreventDestroy == nil || p.Testing && p.Mode == plan.Destroy {
		return true
	}
	source := &i.node.Resource.PreventDestroy
	var v cty.Value
	var diags diag.List
	b := i.block
	if b == nil && p.evaluator.Declares(i.Addr.Module) == eval.Undecided {
		// The instance may well be declared, so the guard holds unless it is off for every key.
		if b = p.evaluator.Block(i.node, p.evaluator.Representative(i.Addr.Module)); b == nil && p.failed() {
			return false
		}
	}
	if b != nil {
		v, diags = b.Evaluate(source, i.Addr.Key)
	} else if v, diags = (*source).Value(nil); diags.HasErrors() {
		return p.report(diag.WarnAt((*source).Range(), "prevent_destroy cannot be evaluated",
			"The module instance of %s is gone, and with it the values that this argument reads. The object will be destroyed.", i.Addr))
	}
	if !p.report(diags) {
		return false
	}
	v, _ = v.UnmarkDeep()
	switch v, err := convert.Convert(v, cty.Bool); {
	case err != nil || !v.IsKnown() || v.IsNull():
		return p.report(diag.ErrorAt((*source).Range(), "Invalid value for prevent_destroy", "The value must be true or false, and known while planning."))
	case v.True():
		return p.report(diag.ErrorAt(i.node.Range, "Instance cannot be destroyed",
			"Resource %s has lifecycle.prevent_destroy set, but the plan would destroy it. Turn prevent_destroy off, or leave the resource out with -target or -exclude.", i.Addr))
	}
	return true
}
