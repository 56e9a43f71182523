package state

import (
	"iter"
	"maps"
	"slices"

	"loam/internal/addr"
	"loam/internal/graph"
)

// FollowMoves renames the stored dependencies on objects that have moved, so that the order of destruction is kept.
// Origins gives, by its new address, the old one of each such object. An old name stays while it has an object.
func (s *State) FollowMoves(origins map[addr.Instance]addr.Instance) {
	becomes, arrivals := map[addr.ConfigResource]resourceSet{}, resourceSet{}
	for to, from := range origins {
		if from.Config() != to.Config() {
			becomes[from.Config()], arrivals[to.Config()] = becomes[from.Config()].with(to.Config()), true
		}
	}
	if len(arrivals) == 0 {
		return
	}
	for _, entry := range s.All() {
		at := entry.Addr.Config()
		if from, moved := origins[entry.Addr.Instance]; becomes[at] != nil && (!moved || from.Config() == at) {
			becomes[at][at] = true
		}
	}
	s.editDependencies(func(_, dep addr.ConfigResource) []addr.ConfigResource {
		if becomes[dep] == nil {
			return []addr.ConfigResource{dep}
		}
		return slices.Collect(maps.Keys(becomes[dep]))
	})
	s.untie(arrivals)
}

type resourceSet map[addr.ConfigResource]bool

func (set resourceSet) with(r addr.ConfigResource) resourceSet {
	if set == nil {
		set = resourceSet{}
	}
	set[r] = true
	return set
}

// untie breaks the cycles that come of joining resources of which one depended on the other, since a dependency names
// no instance. On such a cycle it keeps only the dependencies that all objects of a resource share, which can form none.
func (s *State) untie(arrivals resourceSet) {
	var resources []addr.ConfigResource
	index := map[addr.ConfigResource]int{}
	objects, dependents := map[addr.ConfigResource]int{}, map[addr.ConfigResource]map[addr.ConfigResource]int{}
	for _, entry := range s.All() {
		at := entry.Addr.Config()
		objects[at]++
		if objects[at] == 1 {
			index[at], resources, dependents[at] = len(resources), append(resources, at), map[addr.ConfigResource]int{}
		}
		for _, dep := range entry.Dependencies {
			dependents[at][dep]++
		}
	}
	knots := graph.Knots(len(resources), func(vertex int) iter.Seq[int] {
		return func(yield func(int) bool) {
			for dep := range dependents[resources[vertex]] {
				if objects[dep] > 0 && !yield(index[dep]) {
					return
				}
			}
		}
	})
	knotOf, joined := map[addr.ConfigResource]int{}, map[int]bool{}
	for vertex, knot := range knots {
		knotOf[resources[vertex]] = knot
		joined[knot] = joined[knot] || knot != 0 && arrivals[resources[vertex]]
	}
	s.editDependencies(func(of, dep addr.ConfigResource) []addr.ConfigResource {
		if of == dep || joined[knotOf[of]] && knotOf[of] == knotOf[dep] && dependents[of][dep] < objects[of] {
			return nil
		}
		return []addr.ConfigResource{dep}
	})
}

// editDependencies puts what edit returns in the place of each dependency of each object.
func (s *State) editDependencies(edit func(of, dep addr.ConfigResource) []addr.ConfigResource) {
	for _, entry := range s.All() {
		var edited []addr.ConfigResource
		for _, dep := range entry.Dependencies {
			edited = append(edited, edit(entry.Addr.Config(), dep)...)
		}
		if !slices.Equal(edited, entry.Dependencies) {
			object := *entry.Object
			object.Dependencies = MergeDependencies(edited, nil)
			s.Set(entry.Addr, &object)
		}
	}
}
