package engine

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/expr"
	"loam/internal/value"
)

// named resolves an expression that names an instance in the same module. It returns the rest of the path too.
func (r *run) named(e hcl.Expression, scope *hcl.EvalContext, in addr.ModuleInstance) (addr.Instance, hcl.Traversal, bool) {
	traversal, diags := expr.EmbeddedAddress(e, scope)
	if !r.report(diags) {
		return addr.Instance{}, nil, false
	}
	ref, diags := addr.ParseRef(traversal)
	return ref.Resource.In(in).At(ref.Key), ref.Rest, r.report(diags)
}

// firedTriggers returns a cause for each entry of replace_triggered_by that fires.
func (p *planner) firedTriggers(i *instance, exists bool) (causes []plan.Cause, ok bool) {
	for _, e := range i.node.Resource.ReplaceTriggeredBy {
		source, path, ok := p.named(e, i.block.Context(i.Addr.Key, cty.NilVal), i.Addr.Module)
		if !ok {
			return nil, false
		}
		node := p.graph.Resource(source.Config())
		if p.schemas.Resource(node.Binding.Config.Provider, source.Resource).Block.CheckTraversal(path).HasErrors() {
			p.report(diag.WarnAt(e.Range(), "Trigger can never fire", "%s has no attribute %s. Name one that it has, or the resource as a whole.",
				source.Resource, value.PathString(value.PathOf(path))))
			continue
		}
		change := cmp.Or(p.Earlier.changeOf(source.Current()), p.plan.Changes.Of(source.Current()))
		if source.Key.IsNone() && change == nil && len(path) == 0 {
			change = p.liveliest(source.AbsResource)
		} else if change == nil && p.selection.has(source) && !p.wasStored(source.Current()) { // a dropped key fires nothing
			return nil, p.report(diag.ErrorAt(e.Range(), "Trigger names no instance", "The configuration has no %s. Correct the key.", source))
		}
		switch {
		case change == nil || !exists:
		case change.Action == plan.Create && p.wasStored(change.Addr):
			p.report(diag.WarnAt(e.Range(), "Trigger does not fire on a re-created object",
				"%s is gone and will be created anew, which replace_triggered_by does not count as a change. To replace %s too, add:\n  -replace='%[2]s'", change.Addr, i.Addr))
		case fires(change, path):
			causes = append(causes, plan.Cause{Kind: plan.CauseTrigger, Source: change.Addr.Instance, Place: e.Range()})
		}
	}
	return causes, true
}

func (p *planner) wasStored(at addr.Object) bool { return p.Earlier.wasStored(at, p.stored[at] != nil) }

// liveliest returns the change of a resource that is most likely to fire a trigger, or nil.
func (p *planner) liveliest(resource addr.AbsResource) *plan.Change {
	return p.fired.Get(resource, func() *plan.Change {
		changes := slices.SortedFunc(slices.Values(p.plan.Changes.OfResource(resource)), func(a, b *plan.Change) int { return a.Addr.Compare(b.Addr) })
		for index, change := range changes {
			changes[index] = cmp.Or(p.Earlier.changeOf(change.Addr), change)
		}
		index := slices.IndexFunc(changes, func(c *plan.Change) bool { return fires(c, nil) })
		if index < 0 {
			index = slices.IndexFunc(changes, func(c *plan.Change) bool { return c.Action == plan.Create && p.wasStored(c.Addr) })
		}
		if index < 0 {
			return nil
		}
		return changes[index]
	})
}

func fires(change *plan.Change, path hcl.Traversal) bool {
	if change.Action != plan.Update && !change.Action.IsReplace() {
		return false
	} else if len(path) == 0 {
		return true
	}
	before, missingBefore := path.TraverseRel(change.Before)
	after, missingAfter := path.TraverseRel(change.After)
	if missingBefore.HasErrors() || missingAfter.HasErrors() {
		return missingBefore.HasErrors() != missingAfter.HasErrors()
	}
	before, marksBefore := value.Unmark(before)
	after, marksAfter := value.Unmark(after)
	return !before.RawEquals(after) || !value.SamePaths(marksBefore.Sensitive, marksAfter.Sensitive)
}
