package engine

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/graph"
	"loam/internal/lang/expr"
	"loam/internal/value"
)

// triggers judges replace_triggered_by, by the changes of this round and of earlier ones.
type triggers struct {
	*draft
	stored     *inventory
	byResource graph.Memo[addr.AbsResource, *plan.Change]
}

// named resolves an expression that names an instance in the block's module. It returns the rest of the path too.
func named(e hcl.Expression, b *eval.Block, key addr.Key) (addr.Instance, hcl.Traversal, diag.List) {
	traversal, diags := expr.EmbeddedAddress(e, b.Context(key, cty.NilVal))
	if diags.HasErrors() {
		return addr.Instance{}, nil, diags
	}
	ref, more := addr.ParseRef(traversal)
	return ref.Resource.In(b.Module).At(ref.Key), ref.Rest, append(diags, more...)
}

// fired returns a cause for each entry of an instance's replace_triggered_by that fires.
func (t *triggers) fired(b *eval.Block, at addr.Instance, exists bool) (causes []plan.Cause, diags diag.List) {
	for _, e := range b.Node.Resource.ReplaceTriggeredBy {
		source, more := t.judge(e, b, at, exists)
		diags = append(diags, more...)
		if source != nil {
			causes = append(causes, plan.Cause{Kind: plan.CauseTrigger, Source: source.Addr.Instance, Place: e.Range()})
		}
	}
	return causes, diags
}

// judge returns the change that fires one entry, or nil.
func (t *triggers) judge(e hcl.Expression, b *eval.Block, at addr.Instance, exists bool) (*plan.Change, diag.List) {
	source, path, diags := named(e, b, at.Key)
	if diags.HasErrors() {
		return nil, diags
	}
	if t.schemaOf(t.graph.Resource(source.Config())).Block.CheckTraversal(path).HasErrors() {
		return nil, diag.WarnAt(e.Range(), "Trigger can never fire",
			"%s has no attribute %s. Name one that it has, or the resource as a whole.",
			source.Resource, value.PathString(value.PathOf(path)))
	}
	change := cmp.Or(t.earlier.changeOf(source.Current()), t.plan.Changes.Of(source.Current()))
	if source.Key.IsNone() && (change == nil || change.After.IsNull()) && len(path) == 0 {
		change = t.liveliest(source.AbsResource)
	} else if change == nil && t.selection.has(source) && !t.stored.wasStored(source.Current()) { // a dropped key fires nothing
		return nil, diag.ErrorAt(e.Range(), "Trigger names no instance", "The configuration has no %s. Correct the key.", source)
	}
	switch {
	case change == nil || !exists:
	case t.isRecreated(change):
		return nil, diag.WarnAt(e.Range(), "Trigger does not fire on a re-created object",
			"%s is gone and will be created anew, which replace_triggered_by does not count as a change. "+
				"To replace %s too, add:\n  -replace='%[2]s'", change.Addr, at)
	case fires(change, path):
		return change, nil
	}
	return nil, nil
}

func (t *triggers) isRecreated(c *plan.Change) bool {
	return c.Action == plan.Create && t.stored.wasStored(c.Addr)
}

// liveliest returns the change of a resource that is most likely to fire a trigger, or nil.
func (t *triggers) liveliest(resource addr.AbsResource) *plan.Change {
	return t.byResource.Get(resource, func() *plan.Change {
		var changes []*plan.Change
		for _, change := range t.plan.Changes.OfResource(resource) {
			changes = append(changes, cmp.Or(t.earlier.changeOf(change.Addr), change))
		}
		slices.SortFunc(changes, func(a, b *plan.Change) int { return a.Addr.Compare(b.Addr) })
		index := slices.IndexFunc(changes, func(c *plan.Change) bool { return fires(c, nil) })
		if index < 0 {
			index = slices.IndexFunc(changes, t.isRecreated)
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
