package order

import (
	"slices"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/graph"
	"loam/internal/state"
)

// IsLate reports whether the change's old object is destroyed after related creates.
func IsLate(c *plan.Change) bool {
	return c.Action == plan.CreateThenDelete || c.Action == plan.Delete && (c.CreateBeforeDestroy || c.Addr.Deposed != "")
}

// Held returns the resources on which an object of a deferred resource depends.
func Held(prior *state.State, changes *plan.Changes) map[addr.ConfigResource]bool {
	deferred, held := map[addr.ConfigResource]bool{}, map[addr.ConfigResource]bool{}
	for _, d := range changes.Deferred() {
		deferred[d.Addr.Config()], deferred[d.Previous.Config()] = true, true // the move itself may wait too
	}
	if len(deferred) == 0 {
		return held
	}
	for _, entry := range prior.All() {
		if entry.Addr.Deposed == "" && deferred[entry.Addr.Config()] {
			for _, dep := range entry.Dependencies {
				held[dep] = true
			}
		}
	}
	return held
}

// part is a kind of operation that relations tell apart.
type part uint8

const (
	plainDestroys part = iota
	creates
	lateDestroys
	newKeys // the creates that replace nothing
)

// stage is a barrier before or after one part of a resource's operations, in one module instance or in all.
type stage struct {
	resource  addr.ConfigResource
	module    addr.ModuleInstance
	allModule bool
	part      part
	after     bool
}

const noOp = -1

func (b *builder) opOf(c *plan.Change, p part) int {
	if op, ok := b.makes[c]; ok && (p == creates && c.Action != plan.NoOp || p == newKeys && c.Action == plan.Create) {
		return op
	}
	if op, ok := b.destroys[c]; ok && (p == plainDestroys && !IsLate(c) || p == lateDestroys && IsLate(c)) {
		return op
	}
	return noOp
}

// stageOf returns the barrier of a dependency as seen from a change, or noOp if that part is empty.
// Relations do not cross between instances of one module.
func (b *builder) stageOf(from *plan.Change, dep addr.ConfigResource, p part, after bool) int {
	at := stage{resource: dep, allModule: true, part: p, after: after}
	if dep.Module == from.Addr.Module.Static() {
		at.module, at.allModule = from.Addr.Module, false
	}
	barrier, ok := b.stages[at]
	if ok {
		return barrier
	}
	members := b.plan.Changes.OfConfig(dep)
	if !at.allModule {
		members = b.plan.Changes.OfResource(dep.In(at.module))
	}
	barrier = noOp
	for _, c := range members {
		op := b.opOf(c, p)
		if op == noOp {
			continue
		}
		if barrier == noOp {
			barrier = b.add(Op{})
		}
		if after {
			b.link(op, barrier, firm)
		} else {
			b.link(barrier, op, firm)
		}
	}
	b.stages[at] = barrier
	return barrier
}

func (b *builder) relateDestroys() {
	if len(b.destroys) == 0 {
		return
	}
	for _, c := range b.plan.Changes.All() {
		if b.opOf(c, plainDestroys) == noOp && b.opOf(c, creates) == noOp && b.opOf(c, lateDestroys) == noOp {
			continue
		}
		var stored, configured []addr.ConfigResource
		old := b.plan.Prior.Get(c.Addr)
		if old != nil {
			stored = old.Dependencies
		}
		if node := b.graph.Resource(c.Addr.Config()); node != nil {
			configured = b.graph.Dependencies(node)
		}
		if old == nil {
			stored = configured
		}
		b.relate(c, stored, firm)
		// A depends_on that was added for the destroy counts, unless the stored order forbids it.
		if !slices.Equal(stored, configured) {
			b.relate(c, configured, courteous)
		}
		b.relateSiblings(c)
	}
}

func (b *builder) relate(c *plan.Change, deps []addr.ConfigResource, limit strength) {
	destroy, destroys := b.destroys[c]
	made := b.opOf(c, creates)
	for _, dep := range deps {
		others := b.plan.Changes.OfConfig(dep)
		if len(others) == 0 || dep == c.Addr.Config() {
			continue
		}
		s := limit
		if others[0].Provider != c.Provider {
			s = min(s, crossProvider)
		}
		before := func(op int, p part, s strength) {
			if barrier := b.stageOf(c, dep, p, false); barrier != noOp {
				b.link(op, barrier, s)
			}
		}
		after := func(p part, op int, s strength) {
			if barrier := b.stageOf(c, dep, p, true); barrier != noOp {
				b.link(barrier, op, s)
			}
		}
		if destroys {
			before(destroy, plainDestroys, s)
			before(destroy, lateDestroys, s)
			if IsLate(c) {
				after(creates, destroy, min(s, lateDestroy))
			} else {
				before(destroy, creates, s)
			}
		}
		if made != noOp {
			if IsLate(c) { // its old object still needs the dependency, and goes only after this
				after(plainDestroys, made, min(s, lateDestroy))
			} else {
				after(plainDestroys, made, s)
			}
			before(made, lateDestroys, min(s, lateDestroy))
		}
	}
}

// relateSiblings orders a dropped key against the new keys of its resource, which often stand for the same thing.
func (b *builder) relateSiblings(c *plan.Change) {
	if c.Action != plan.Delete {
		return
	}
	destroy := b.destroys[c]
	if IsLate(c) {
		if made := b.stageOf(c, c.Addr.Config(), creates, true); made != noOp {
			b.link(made, destroy, courteous)
		}
		return
	}
	if gained := b.stageOf(c, c.Addr.Config(), newKeys, false); gained != noOp {
		b.edges[destroy] = append(b.edges[destroy], edge{graph.Edge{To: gained, Tolerant: true}, courteous})
	}
}
