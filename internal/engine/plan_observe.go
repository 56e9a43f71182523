package engine

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/state"
)

// observe gives an instance's refreshed value, in the modes that plan no change from the configuration.
func (p *planner) observe(i *instance, s *stored) (cty.Value, eval.Status) {
	p.keep(i, s, func(object *state.Object) {
		object.CreateBeforeDestroy = p.early[i.node] != nil
		if p.Mode == plan.RefreshOnly {
			object.Dependencies = state.MergeDependencies(object.Dependencies, p.graph.Dependencies(i.node))
		}
	})
	p.postRefreshed(s.Addr, unchanged)
	v := i.unknown()
	if s.object.Exists() {
		v = s.object.Value
	}
	if p.Mode == plan.Destroy {
		return v, eval.Status{}
	}
	if !i.block.Check(i.Addr.Key, i.node.Resource.Preconditions, cty.NilVal) {
		return cty.NilVal, failure
	}
	return i.conclude(v)
}

// showObjects makes references to a repeated block see the objects that a refresh finds, whichever keys it declares.
func (p *planner) showObjects(b *eval.Block) eval.Status {
	declared := p.schemas.Resource(b.Node.Binding.Config.Provider, b.Node.Resource.Addr)
	objects := map[addr.Key]cty.Value{}
	var selected []*stored
	var bound []*instance
	for _, entry := range p.moved.State.Of(b.Addr()) {
		switch s := p.stored[entry.Addr]; {
		case entry.Addr.Deposed != "":
		case !p.selection.has(entry.Addr.Instance):
			objects[entry.Addr.Key] = valueOf(entry.Object, declared)
		case s.claimed:
			selected, bound = append(selected, s), append(bound, nil)
		default:
			i := p.bindStored(s)
			if i == nil {
				return failure
			}
			selected, bound = append(selected, s), append(bound, i)
		}
	}
	p.workers.Each(len(bound), func(index int) {
		if bound[index] != nil && !p.evaluator.Stopped() {
			p.refresh(bound[index], selected[index])
		}
	})
	for _, s := range selected {
		if s.failed {
			return failure
		} else if s.object.Exists() {
			objects[s.Addr.Key] = s.object.Value
		}
	}
	b.ShowObjects(objects, cty.UnknownVal(declared.Block.Type()))
	return eval.Status{}
}

// destroysAsStored reports whether this is a destroy that reads nothing first: it is told not to, or the state is empty.
func (p *planner) destroysAsStored() bool {
	return p.Mode == plan.Destroy && (p.Refresh == plan.RefreshNone || p.plan.Previous.IsEmpty())
}

// storedData gives a data block's stored values to a destroy that reads nothing first.
// It reports false where one is missing that a provider or a prevent_destroy needs.
func (p *planner) storedData(b *eval.Block) ([]cty.Value, bool) {
	declared := p.schemas.Resource(b.Node.Binding.Config.Provider, b.Node.Resource.Addr)
	values := make([]cty.Value, len(b.Keys))
	for index, key := range b.Keys {
		values[index] = valueOf(p.moved.State.Get(b.Addr().At(key).Current()), declared)
		if !values[index].IsKnown() && p.neededToDestroy().Has(b.Node) {
			return nil, false
		}
	}
	return values, true
}

// findNeededToDestroy returns the nodes whose values can decide how, or whether, an object is destroyed.
func (p *planner) findNeededToDestroy() config.NodeSet {
	var seeds []*config.Node
	for _, node := range p.graph.Nodes {
		isGuarded := node.Is(addr.Managed) && node.Resource.PreventDestroy != nil && len(node.Resource.PreventDestroy.Variables()) > 0
		if node.Kind == config.ProviderNode || isGuarded || node.Is(addr.Managed) && node.Binding.Key != nil {
			seeds = append(seeds, node)
		}
	}
	return p.graph.Upstream(seeds...)
}
