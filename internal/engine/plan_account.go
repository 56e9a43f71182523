package engine

import (
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// post notes a fate that the change set does not show: a read, a refresh, an object that is gone.
func (p *planner) post(at addr.Object, f fate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.postings = append(p.postings, posting{at, f})
}

// postRefreshed is post for the walk of the configuration. In a destroy that only gives values, and decides no fate.
func (p *planner) postRefreshed(at addr.Object, f fate) {
	if p.Mode != plan.Destroy {
		p.post(at, f)
	}
}

// account holds the finished plan against the configuration and the previous state.
func (p *planner) account() {
	c := p.takeCensus()
	b := books{declared: c.instances, lost: c.lost, postings: p.postings, failed: p.failed()}
	p.countStored(&b)
	for _, change := range p.plan.Changes.All() {
		if change.Action == plan.NoOp {
			b.postings = append(b.postings, posting{change.Addr, unchanged})
		} else {
			b.postings = append(b.postings, posting{change.Addr, changed})
		}
	}
	for _, d := range p.plan.Changes.Deferred() {
		if d.Action != plan.Delete { // those are posted, since the plan does not tell which object of the instance is meant
			b.postings = append(b.postings, posting{d.Addr.Current(), postponed})
		}
	}
	if p.selection.isPartial() {
		b.postings = append(b.postings, p.untargeted(b)...)
	}
	open := openDeferrals(p.plan.Changes)
	b.covered = func(at addr.Object) bool {
		return c.isStoodIn(at.Module) || at.Deposed == "" && open[at.Config()] && c.isUnknown(at.AbsResource)
	}
	p.report(unaccounted("plan", b.discrepancies()))
}

// countStored follows each object of the previous state to its address after moves.
func (p *planner) countStored(b *books) {
	arrivals := map[addr.Instance]addr.Instance{}
	for _, at := range p.moved.Arrivals() {
		arrivals[p.moved.Origin(at)] = at
	}
	previous := p.plan.Previous.All()
	b.stored = make([]addr.Object, len(previous))
	for index, entry := range previous {
		at := entry.Addr
		if to, moved := arrivals[at.Instance]; moved {
			at.Instance = to
		}
		if s := p.stored[at]; s == nil || s.previous != entry.Addr.Instance {
			b.lost = append(b.lost, entry.Addr.String()+" was lost in a move")
		}
		b.stored[index] = at
	}
}

// untargeted posts what -target, -exclude or -invoke leaves out.
func (p *planner) untargeted(b books) []posting {
	inside := func(at addr.Object) bool { return p.selection.has(at.Instance) }
	if p.Mode == plan.Destroy {
		doomed := map[addr.Object]bool{}
		for _, entry := range p.selection.doomed(p.moved.State) {
			doomed[entry.Addr] = true
		}
		inside = func(at addr.Object) bool { return doomed[at] }
	}
	var postings []posting
	seen := map[addr.Object]bool{}
	for _, at := range slices.Concat(b.declared, b.stored) {
		if !seen[at] && !inside(at) {
			seen[at], postings = true, append(postings, posting{at, leftOut})
		}
	}
	return postings
}

// isExact reports whether an address names one instance, and does not stand for unknown ones.
func isExact(at addr.Instance) bool { return at.Module.IsKnown() && at.Key.Kind != addr.KeyUnknown }

// openDeferrals returns the resources that the plan defers with unknown keys.
func openDeferrals(changes *plan.Changes) map[addr.ConfigResource]bool {
	open := map[addr.ConfigResource]bool{}
	for _, d := range changes.Deferred() {
		if !isExact(d.Addr) {
			open[d.Addr.Config()] = true
		}
	}
	return open
}

// census is what the selected part of the configuration declares.
type census struct {
	instances []addr.Object
	lost      []string

	unknownBlocks  map[addr.AbsResource]bool
	unknownModules map[addr.ModuleInstance]bool // each with an unknown last key
	stoodIn        map[addr.ModuleInstance]bool
}

func (p *planner) takeCensus() census {
	c := census{
		unknownBlocks: map[addr.AbsResource]bool{}, unknownModules: map[addr.ModuleInstance]bool{}, stoodIn: map[addr.ModuleInstance]bool{},
	}
	for d := range p.evaluator.Census(p.selection.nodes) {
		switch {
		case d.Progress == eval.StoodIn:
			c.stoodIn[d.Module] = true
		case d.Progress != eval.Computed && d.Node.Kind != config.WholeNode:
			c.lost = append(c.lost, strings.TrimPrefix(d.Module.String()+"."+d.Node.Name, ".")+" was not evaluated, and no error says why")
		}
		switch {
		case d.Expansion == nil:
		case d.Node.Kind == config.CallNode && !d.Expansion.Known():
			c.unknownModules[d.Module.Child(d.Node.Child.Call.Name, addr.UnknownKey())] = true
		case d.Node.Kind == config.ImportNode && p.Mode == plan.Normal && !p.failed():
			for at := range p.importsOf(d.Node) {
				if p.declares(at) == eval.Absent { // its block is to be generated
					c.instances = append(c.instances, at.Current())
				}
			}
		case d.Node.Is(addr.Managed) || d.Node.Is(addr.Data):
			c.addBlock(d, p.Mode)
		}
	}
	return c
}

// addBlock counts a block's instances. A destroy owes nothing to one that has no object, nor a refresh to an unknown one.
func (c *census) addBlock(d eval.Declaration, mode plan.Mode) {
	block := d.Node.Resource.Addr.In(d.Module)
	if !d.Expansion.Known() {
		c.unknownBlocks[block] = true
	}
	for _, key := range d.Expansion.Keys {
		if at := block.At(key); mode == plan.Normal || mode == plan.RefreshOnly && isExact(at) {
			c.instances = append(c.instances, at.Current())
		}
	}
}

func (c *census) isStoodIn(module addr.ModuleInstance) bool {
	return !module.IsRoot() && (c.stoodIn[module] || c.isStoodIn(module.Parent()))
}

// isUnknown reports whether the keys of a block, or of a module around it, are not known.
func (c *census) isUnknown(block addr.AbsResource) bool {
	for m := block.Module; !m.IsRoot(); m = m.Parent() {
		if c.unknownModules[m.Parent().Child(m.Call().Name, addr.UnknownKey())] {
			return true
		}
	}
	return c.unknownBlocks[block]
}
