package engine

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/state"
)

// observer gives managed resources their refreshed values, in the modes that plan no change from the configuration.
type observer struct {
	*draft
	stored *inventory
	fates  *fates
	first  createFirst
}

func (p *observer) observe(i *instance, s *stored) (cty.Value, eval.Status) {
	p.stored.keep(i, s, func(object *state.Object) {
		object.CreateBeforeDestroy = p.first.isConfigured(i.node)
		if p.plan.Mode.OnlyReads() {
			object.Dependencies = state.MergeDependencies(object.Dependencies, p.graph.Dependencies(i.node))
		}
	})
	p.fates.postRefreshed(s.Addr, unchanged)
	v := i.unknown()
	if s.object.Exists() {
		v = s.object.Value
	}
	if p.plan.Mode == plan.Destroy {
		return v, eval.Status{}
	}
	if !i.checkPreconditions() {
		return cty.NilVal, failure
	}
	return i.conclude(v)
}

// showObjects makes references to a repeated block see the objects that a refresh finds, whichever keys it declares.
func (p *observer) showObjects(b *eval.Block) eval.Status {
	declared := p.schemaOf(b.Node)
	objects := map[addr.Key]cty.Value{}
	var selected []*stored
	var bound []*instance
	for _, entry := range p.stored.of(b.Addr()) {
		s := p.stored.get(entry.Addr)
		switch {
		case entry.Addr.Deposed != "":
		case !p.selection.has(entry.Addr.Instance):
			objects[entry.Addr.Key] = valueOf(entry.Object, declared)
		case s.claimed:
			selected, bound = append(selected, s), append(bound, nil)
		default:
			i := p.stored.bindStored(s)
			if i == nil {
				return failure
			}
			selected, bound = append(selected, s), append(bound, i)
		}
	}
	p.work(len(bound), subjectsAmong(bound), func(index int) {
		if bound[index] != nil && !p.evaluator.Stopped() {
			p.stored.refresh(bound[index], selected[index])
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
