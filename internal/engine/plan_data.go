package engine

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/event"
	"loam/internal/engine/lifecycle"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider"
)

// dataPlanner returns the function that reads an instance of a data block, or plans its read.
func (p *planner) dataPlanner(b *eval.Block) func(*instance) (cty.Value, eval.Status) {
	blocker := p.blockerOf(b)
	return func(i *instance) (cty.Value, eval.Status) {
		if s := p.stored[i.Addr.Current()]; s != nil {
			s.claimed = true
		}
		settings, ok := i.config()
		if !ok {
			return cty.NilVal, failure
		}
		read := &plan.Change{
			Addr: i.Addr.Current(), Previous: i.Addr, Provider: i.Provider, Action: plan.Read, Reason: plan.ReadConfigUnknown,
			Before: cty.NullVal(i.Schema.Block.Type()),
		}
		switch {
		case !settings.IsWhollyKnown():
		case blocker != nil:
			read.Reason, read.Causes = plan.ReadDependencyChange, []plan.Cause{*blocker}
		default:
			return p.readNow(i, settings, read)
		}
		if !i.report(i.Validate(p.calls, settings)) {
			return cty.NilVal, failure
		}
		p.setPrior(read.Addr, nil)
		if read.After = i.PlanRead(settings); p.Mode == plan.Normal {
			p.plan.Changes.Add(read)
		} else {
			p.postRefreshed(read.Addr, unchanged)
		}
		return i.conclude(read.After)
	}
}

func (p *planner) readNow(i *instance, settings cty.Value, again *plan.Change) (cty.Value, eval.Status) {
	object, deferred, ok := p.read(i, settings)
	if !ok {
		return cty.NilVal, failure
	} else if deferred != provider.NotDeferred {
		return p.deferInstance(i, again.Addr, plan.Read, deferred)
	}
	p.setPrior(again.Addr, i.Store(object))
	if again.After = object.Value; !object.Exists() {
		again.After = i.PlanRead(settings)
	}
	if i.node.Resource.Check != nil && p.Mode == plan.Normal {
		again.Reason = plan.ReadNestedInCheck
		p.plan.Changes.Add(again)
	} else {
		p.postRefreshed(again.Addr, unchanged)
	}
	return i.conclude(again.After)
}

// read reads a data source. In a check block a failure is only a warning, and leaves no object.
func (r *run) read(i *instance, settings cty.Value) (lifecycle.Object, provider.Deferral, bool) {
	if !i.report(i.Validate(r.calls, settings)) {
		return lifecycle.Object{}, provider.NotDeferred, false
	}
	done := r.track(event.Work{Addr: i.Addr.Current(), Verb: event.Read, Provider: i.Provider.Provider}, cty.NilVal)
	object, deferred, diags := i.ReadData(r.calls, settings)
	done(object.Value, diags)
	if check := i.node.Resource.Check; check != nil && diags.HasErrors() {
		message := strings.TrimSuffix(diags[0].Summary+": "+diags[0].Detail, ": ")
		for _, node := range i.node.In.Nodes {
			if node.Check == check {
				r.checks.record(eval.Outcome{Node: node, Module: i.Addr.Module, Verdict: eval.Fail, Failures: []string{message}})
			}
		}
		object, diags = lifecycle.Object{}, diag.AsWarnings(diags)
	}
	return object, deferred, i.report(diags)
}

// pendingKey is a resource in one module instance, or in all.
type pendingKey struct {
	node       *config.Node
	module     addr.ModuleInstance
	everywhere bool
}

// blockerOf returns the pending change that postpones a data block's reads, or nil.
// Changes in other instances of the block's own module do not count.
func (p *planner) blockerOf(b *eval.Block) *plan.Cause {
	if p.Mode != plan.Normal || len(b.Keys) == 0 {
		return nil
	}
	for _, blocker := range p.blockers.Get(b.Node, b.Node.Blockers) {
		key := pendingKey{node: blocker.Resource, everywhere: true}
		if blocker.Resource.In == b.Node.In {
			key.module, key.everywhere = b.Module, false
		}
		if source := p.pending.Get(key, func() *addr.Instance { return p.pendingChange(key) }); source != nil {
			cause := &plan.Cause{Kind: plan.CauseUnknown, Source: *source, Place: blocker.Via.Range}
			if blocker.Explicit {
				cause.Kind = plan.CauseDependsOn
			}
			return cause
		}
	}
	return nil
}

// pendingChange returns the first instance of a resource that will change, counting those to be destroyed.
func (p *planner) pendingChange(key pendingKey) *addr.Instance {
	modules, leftovers := []addr.ModuleInstance{key.module}, []addr.AbsResource{key.node.Resource.Addr.In(key.module)}
	if key.everywhere {
		modules, leftovers = p.evaluator.Instances(key.node.In), p.moved.ResourcesOf(key.node.Addr())
	}
	var first *addr.Instance
	for _, module := range modules {
		p.evaluator.Value(key.node, module)
		for _, change := range p.plan.Changes.OfResource(key.node.Resource.Addr.In(module)) {
			if change.Action != plan.NoOp && (first == nil || change.Addr.Instance.Compare(*first) < 0) {
				first = &change.Addr.Instance
			}
		}
	}
	for _, resource := range leftovers {
		for _, entry := range p.moved.State.Of(resource) {
			if first == nil && p.selection.has(entry.Addr.Instance) && (entry.Addr.Deposed != "" || p.declares(entry.Addr.Instance) == eval.Absent) {
				first = &entry.Addr.Instance
			}
		}
	}
	return first
}
