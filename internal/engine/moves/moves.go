// Package moves gives the objects of a state the addresses that moved blocks ask for. It is pure.
package moves

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/state"
)

// Result is a state after moves.
type Result struct {
	State *state.State

	graph      *config.Graph
	statements []*statement
	bySource   map[source][]*statement
	mentioned  map[addr.ConfigResource]bool // by a moved block, which rules out an implied move
	origins    map[addr.Instance]addr.Instance
	byConfig   map[addr.ConfigResource][]addr.AbsResource
}

// statement is a moved block. It applies in every instance of its module.
type statement struct {
	*config.Moved
	in    *config.Namespace
	whole bool // neither end has a key, so every instance moves and keeps its key
}

// source indexes statements by what they take: a module or a resource, with one key or any.
type source struct {
	addr.ConfigResource
	key    addr.Key
	anyKey bool
	within addr.ModuleInstance // what holds it, seen from the statement's module
}

func (s *statement) source() source {
	from := source{s.static(s.From), lastKey(s.From), s.whole, s.From.Module}
	if s.From.IsModule() {
		from.within = from.within.Parent()
	}
	return from
}

func lastKey(t addr.Target) addr.Key {
	if t.IsModule() {
		return t.Module.Call().Key
	}
	return t.Key
}

func (s *statement) static(t addr.Target) addr.ConfigResource {
	return addr.ConfigResource{Module: s.in.Path.Join(t.Module.Static()), Resource: t.Resource}
}

// Apply returns the moved state. The given one is not changed, and is shared where nothing moves.
func Apply(g *config.Graph, previous *state.State) (*Result, diag.List) {
	r := &Result{
		State: previous, graph: g, bySource: map[source][]*statement{}, mentioned: map[addr.ConfigResource]bool{},
		origins: map[addr.Instance]addr.Instance{}, byConfig: map[addr.ConfigResource][]addr.AbsResource{},
	}
	for _, tree := range g.Root.All() {
		for _, block := range tree.Moves {
			s := &statement{block, g.Namespace(tree.Path), lastKey(block.From).IsNone() && lastKey(block.To).IsNone()}
			from := s.source()
			r.statements, r.bySource[from] = append(r.statements, s), append(r.bySource[from], s)
			r.mentioned[s.static(s.From)], r.mentioned[s.static(s.To)] = true, true
		}
	}
	diags := r.checkStatements()
	if !diags.HasErrors() {
		diags = r.move(previous)
	}
	for _, resource := range r.State.Resources() {
		r.byConfig[resource.Config()] = append(r.byConfig[resource.Config()], resource)
	}
	return r, diags
}

// Origin returns where the previous state had the instance.
func (r *Result) Origin(at addr.Instance) addr.Instance {
	if len(r.origins) == 0 {
		return at
	}
	return cmp.Or(r.origins[at], at)
}

// Arrivals returns the new addresses of the instances that moved.
func (r *Result) Arrivals() []addr.Instance {
	return slices.SortedFunc(maps.Keys(r.origins), addr.Instance.Compare)
}

// ResourcesOf returns a block's resources in the moved state.
func (r *Result) ResourcesOf(block addr.ConfigResource) []addr.AbsResource { return r.byConfig[block] }

type journey struct {
	from, to addr.Instance
	hops     int
	refused  addr.Instance // where it would have gone on to, if anywhere
}

func (r *Result) move(previous *state.State) diag.List {
	entries := previous.All()
	var instances []addr.Instance
	for _, entry := range entries {
		instances = append(instances, entry.Addr.Instance)
	}
	instances = slices.Compact(instances)
	var journeys []journey
	var blocked strings.Builder
	held := occupied(instances)
	for _, at := range instances {
		j := r.follow(at, held)
		if j.to != at {
			journeys = append(journeys, j)
		}
		if j.refused != (addr.Instance{}) {
			fmt.Fprintf(&blocked, "\n  - %s could not move to %s", j.to, j.refused)
		}
	}
	if len(journeys) == 0 {
		return unresolved(blocked.String())
	}
	taken := map[addr.Instance]bool{}
	for _, at := range instances {
		taken[at] = true
	}
	for _, j := range journeys {
		delete(taken, j.from)
	}
	// Of two objects bound for one address, the nearer gets it.
	slices.SortStableFunc(journeys, func(a, b journey) int { return cmp.Compare(a.hops, b.hops) })
	destinations := map[addr.Instance]addr.Instance{}
	for _, j := range journeys {
		if taken[j.to] {
			taken[j.from] = true
			fmt.Fprintf(&blocked, "\n  - %s could not move to %s", j.from, j.to)
		} else {
			taken[j.to], destinations[j.from], r.origins[j.to] = true, j.to, j.from
		}
	}
	for _, j := range journeys {
		if _, moves := destinations[j.from]; !moves && r.origins[j.from] != (addr.Instance{}) {
			return diag.Errorf("Moves collide",
				"%s cannot move to %s, which is taken, and %s is bound for its place. Make these moves in two steps.",
				j.from, j.to, r.origins[j.from])
		}
	}
	r.relocate(entries, destinations)
	return unresolved(blocked.String())
}

func unresolved(list string) diag.List {
	if list == "" {
		return nil
	}
	return diag.Warnf("Unresolved resource instance address changes",
		"Other objects already have the addresses, resources or modules that these were to take, so these will be destroyed:%s\n\n"+
			"To keep one, first run loam state rm or loam state mv on its rival.", list)
}

// relocate builds the new state.
func (r *Result) relocate(entries []state.Entry, destinations map[addr.Instance]addr.Instance) {
	r.State = r.State.Clone()
	for _, entry := range entries {
		r.State.Set(entry.Addr, nil)
	}
	for _, entry := range entries {
		entry.Addr.Instance = cmp.Or(destinations[entry.Addr.Instance], entry.Addr.Instance)
		r.State.Set(entry.Addr, entry.Object)
	}
	r.State.FollowMoves(r.origins)
}

// follow applies statements to an address, the most specific first and each once, and then any implied move.
// It stops before a statement that would merge a whole resource or module with one that is held.
func (r *Result) follow(at addr.Instance, held map[addr.Target]bool) journey {
	j := journey{from: at, to: at}
	used := map[*statement]bool{}
	for len(r.statements) > 0 {
		s, next := r.step(j.to, used)
		if s == nil {
			break
		}
		if held[s.container(next)] {
			j.refused = next
			break
		}
		j.to, used[s] = next, true
	}
	j.hops, j.to.Module = len(used), r.enabled(j.to.Module)
	if node := r.graph.Resource(at.Config()); node != nil && j.to.Config() == at.Config() && !r.mentioned[node.Addr()] {
		switch block := node.Resource; {
		case block.Count != nil && j.to.Key.IsNone():
			j.to.Key = addr.IntKey(0)
		case block.Count == nil && block.ForEach == nil && j.to.Key == addr.IntKey(0):
			j.to.Key = addr.Key{}
		}
	}
	return j
}

// container is the resource or module instance that the statement moves as one, with an object now at the address.
// It is zero where the statement moves one instance.
func (s *statement) container(at addr.Instance) addr.Target {
	switch {
	case s.To.IsModule():
		return addr.Target{Module: at.Module}
	case s.whole:
		return addr.Target{Module: at.Module, Resource: at.Resource}
	}
	return addr.Target{}
}

// occupied returns the resources and module instances that hold an object. What leaves one does so after what arrives.
func occupied(instances []addr.Instance) map[addr.Target]bool {
	held := map[addr.Target]bool{}
	for _, at := range instances {
		held[addr.Target{Module: at.Module, Resource: at.Resource}] = true
		held[addr.Target{Module: at.Module}] = !at.Module.IsRoot()
	}
	return held
}

// enabled drops the key [0] of each call on the path that now has lifecycle.enabled in place of count.
func (r *Result) enabled(at addr.ModuleInstance) addr.ModuleInstance {
	if at.IsRoot() {
		return at
	}
	parent, call, in := r.enabled(at.Parent()), at.Call(), r.graph.Namespace(at.Static())
	if in != nil && in.Call.Enabled != nil && call.Key == addr.IntKey(0) && !r.mentioned[addr.ConfigResource{Module: in.Path}] {
		call.Key = addr.Key{}
	} else if parent == at.Parent() {
		return at
	}
	return parent.Child(call.Name, call.Key)
}

// step tries the resource, and then each module around it.
func (r *Result) step(at addr.Instance, used map[*statement]bool) (*statement, addr.Instance) {
	s := r.first(at.Config(), at.Key, at.Module, used)
	for module := at.Module; s == nil && !module.IsRoot(); module = module.Parent() {
		s = r.first(addr.ConfigResource{Module: module.Static()}, module.Call().Key, module.Parent(), used)
	}
	if s == nil {
		return nil, at
	}
	return s, s.apply(at)
}

// first returns an unused statement that takes a resource or module out of a module instance.
// One that names the key comes first, and then that of an outer module.
func (r *Result) first(what addr.ConfigResource, key addr.Key, in addr.ModuleInstance, used map[*statement]bool) *statement {
	calls := in.Calls()
	for _, from := range []source{{ConfigResource: what, key: key}, {ConfigResource: what, anyKey: true}} {
		for depth := range len(calls) + 1 {
			from.within = addr.ModuleInstance{}.Descend(calls[depth:])
			if i := slices.IndexFunc(r.bySource[from], func(s *statement) bool { return !used[s] }); i >= 0 {
				return r.bySource[from][i]
			}
		}
	}
	return nil
}

// apply moves an address that the index has matched.
func (s *statement) apply(at addr.Instance) addr.Instance {
	base := at.Module.Ancestor(s.in.Depth)
	from, to := base.Descend(s.From.Module.Calls()), base.Descend(s.To.Module.Calls())
	if !s.From.IsModule() {
		key := s.To.Key
		if s.whole {
			key = at.Key
		}
		return s.To.Resource.In(to).At(key)
	}
	matched := at.Module.Ancestor(from.Depth())
	if s.whole {
		to = to.Parent().Child(to.Call().Name, matched.Call().Key)
	}
	return at.Resource.In(to.Descend(at.Module.Calls()[from.Depth():])).At(at.Key)
}
