package config

import (
	"slices"
	"strings"

	"loam/internal/addr"
)

// NodeSet is a set of a graph's nodes, indexed by Node.ID.
type NodeSet []bool

// Has reports whether the node, which may be nil, is in the set.
func (s NodeSet) Has(node *Node) bool { return node != nil && s[node.ID] }

// Upstream returns the seeds and all that they depend on.
func (g *Graph) Upstream(seeds ...*Node) NodeSet {
	set := make(NodeSet, len(g.Nodes))
	Visit(seeds, func(node *Node) bool {
		set[node.ID] = true
		return true
	})
	return set
}

// Visit calls visit once for each seed, and for the dependencies of each node for which it returns true.
func Visit(seeds []*Node, visit func(*Node) bool) {
	seen := map[*Node]bool{}
	for queue := slices.Clone(seeds); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen[node] {
			seen[node] = true
			if visit(node) {
				queue = append(queue, node.Deps...)
			}
		}
	}
}

// Downstream returns the nodes that match and all that depend on them.
func (g *Graph) Downstream(match func(*Node) bool) NodeSet {
	set, seen := make(NodeSet, len(g.Nodes)), make(NodeSet, len(g.Nodes))
	var reaches func(*Node) bool
	reaches = func(node *Node) bool {
		if !seen[node.ID] {
			seen[node.ID] = true
			set[node.ID] = match(node) || slices.ContainsFunc(node.Deps, reaches)
		}
		return set[node.ID]
	}
	for _, node := range g.Nodes {
		reaches(node)
	}
	return set
}

// Dependencies returns every resource that the node leads to, as a state lists them.
func (g *Graph) Dependencies(node *Node) []addr.ConfigResource {
	return g.listed.Get(node, func() []addr.ConfigResource {
		g.rankOnce.Do(g.rankResources)
		ranks := g.reach(node)
		list := slices.Grow([]addr.ConfigResource(nil), len(ranks))
		for _, rank := range ranks {
			list = append(list, g.ranked[rank])
		}
		return list
	})
}

func (g *Graph) rankResources() {
	type named struct {
		text string
		node *Node
	}
	var resources []named
	for _, node := range g.Nodes {
		if node.Kind == ResourceNode {
			resources = append(resources, named{node.String(), node})
		}
	}
	slices.SortFunc(resources, func(a, b named) int { return strings.Compare(a.text, b.text) })
	g.rank = make([]int32, len(g.Nodes))
	for rank, r := range resources {
		g.rank[r.node.ID], g.ranked = int32(rank), append(g.ranked, r.node.Addr())
	}
}

func (g *Graph) reach(node *Node) []int32 {
	return g.reached.Get(node, func() []int32 {
		var ranks []int32
		for _, dep := range node.Deps {
			ranks = append(ranks, g.reach(dep)...)
			if dep.Kind == ResourceNode {
				ranks = append(ranks, g.rank[dep.ID])
			}
		}
		slices.Sort(ranks)
		return slices.Clone(slices.Compact(ranks))
	})
}

// Blocker is a managed resource whose pending change postpones a data source's read.
type Blocker struct {
	Resource *Node
	Via      Link // the reference that leads there
	Explicit bool // Via stands in a depends_on
}

// Blockers returns the resources that a data source names directly or in its depends_on, and all
// that a depends_on of a module, or on anything but a resource, leads to.
// With conditions, every reference leads all the way, those of its provider and its module calls too.
func (n *Node) Blockers() []Blocker {
	var blockers []Blocker
	follow := func(link Link, explicit, transitive bool) {
		Visit([]*Node{link.Target}, func(node *Node) bool {
			if node.Is(addr.Managed) {
				blockers = append(blockers, Blocker{node, link, explicit})
			}
			return transitive
		})
	}
	conditional := len(n.Resource.Preconditions)+len(n.Resource.Postconditions) > 0
	for _, link := range n.DependsOn {
		if link.Target != n {
			follow(link, true, conditional || link.Kind != addr.RefResource)
		}
	}
	for s := n.In; s.CallNode != nil; s = s.Outer {
		for _, link := range s.CallNode.DependsOn {
			follow(link, true, true)
		}
	}
	for _, link := range n.Links {
		follow(link, false, conditional)
	}
	if conditional {
		enablers := slices.Clone(n.implied)
		for s := n.In; s.CallNode != nil; s = s.Outer {
			enablers = append(enablers, s.CallNode)
		}
		for _, enabler := range enablers {
			for _, link := range enabler.Links {
				follow(link, false, true)
			}
		}
	}
	return blockers
}
