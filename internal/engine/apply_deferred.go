package engine

import (
	"loam/internal/addr"
	"loam/internal/engine/plan"
)

// waiting tells an apply which blocks its plan has deferred. What the state holds for them is
// out of date, so they read as unknown, as they did in the plan. The zero value has none.
type waiting struct {
	blocks map[addr.AbsResource]bool
	// The apply may come to know the module instances that were unknown to the plan.
	inUnknownModules map[addr.ConfigResource]bool
	plannedModules   map[addr.ModuleInstance]bool
}

func waitingIn(p *plan.Plan) waiting {
	if len(p.Changes.Deferred()) == 0 {
		return waiting{}
	}
	w := waiting{map[addr.AbsResource]bool{}, map[addr.ConfigResource]bool{}, map[addr.ModuleInstance]bool{{}: true}}
	for _, module := range p.Modules {
		w.plannedModules[module] = true
	}
	for _, d := range p.Changes.Deferred() {
		if !d.Removes() { // an object that goes is no part of its block's value
			w.blocks[d.Addr.AbsResource] = true
		}
		if !d.Addr.Module.IsKnown() {
			w.inUnknownModules[d.Addr.Config()] = true
		}
	}
	return w
}

func (w waiting) has(block addr.AbsResource) bool {
	return w.blocks[block] || w.inUnknownModules[block.Config()] && !w.plannedModules[block.Module]
}
