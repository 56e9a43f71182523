package config

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
)

// Outside is asked first about each reference in a StaticGraph. It gives a value, or an error, or
// else cty.NilVal for a reference that means what it does in any module.
type Outside func(addr.Ref) (cty.Value, diag.List)

// Constant is a reference that Outside has answered.
type Constant struct {
	addr.Ref
	Value cty.Value
}

// StaticGraph is the graph of variables and locals alone, without validations. It serves a tree that is still being
// loaded, and a test file. A node is linked when something first reads it, so a fault in any other does not count.
type StaticGraph struct {
	mu         sync.Mutex
	graph      Graph
	namespaces map[*Tree]*Namespace
	finished   map[*Node]bool // false while the node's dependencies are being linked
}

// NewStaticGraph returns an empty graph, which is safe for concurrent use.
func NewStaticGraph(outside Outside) *StaticGraph {
	return &StaticGraph{graph: Graph{outside: outside}, namespaces: map[*Tree]*Namespace{}, finished: map[*Node]bool{}}
}

// Probe is Graph.Probe in any module. The diagnostics are those of the references themselves: other nodes hold their own.
func (g *StaticGraph) Probe(in *Tree, refs []addr.Ref) (*Node, diag.List) {
	g.mu.Lock()
	defer g.mu.Unlock()
	node, diags := g.graph.probe(g.namespace(in), refs)
	for _, dep := range node.Deps {
		g.link(dep)
	}
	return node, diags
}

func (g *StaticGraph) namespace(t *Tree) *Namespace {
	if t != nil && g.namespaces[t] == nil {
		g.namespaces[t] = g.graph.declareValues(t, g.namespace(t.Parent))
	}
	return g.namespaces[t]
}

// link makes the reference that closes a cycle a fault of its node. Evaluation ends there, and so cannot deadlock.
func (g *StaticGraph) link(node *Node) {
	if _, seen := g.finished[node]; seen {
		return
	}
	g.finished[node] = false
	node.Faults = g.graph.link(node)
	node.gather()
	for _, link := range node.Links {
		g.link(link.Target)
		if !g.finished[link.Target] {
			node.Faults = append(node.Faults, circular(link)...)
		}
	}
	g.finished[node] = true
}

func circular(link Link) diag.List {
	summary := "Circular reference"
	if link.Kind == addr.RefVariable { // of a test file
		summary = "Cycle: " + link.Target.Name
	}
	return diag.ErrorAt(link.Range, summary, "%s depends on itself. Remove one of the references that lead back to it.", link.Ref)
}
