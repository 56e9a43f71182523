package eval

import (
	"iter"

	"loam/internal/addr"
	"loam/internal/lang/config"
)

// Progress tells how far the evaluation of a cell came.
type Progress uint8

// The ends that a cell can come to.
const (
	Skipped Progress = iota // nothing asked for it
	Failed
	Computed
	StoodIn // a test gives its module's outputs
)

// Declaration is one node in one module instance, as evaluation left it.
type Declaration struct {
	Node      *config.Node
	Module    addr.ModuleInstance
	Progress  Progress
	Expansion *Expansion // nil where the node has none, or it was not worked out
}

// Census lists the nodes in scope in every module instance, by the configuration and its expansions.
// It computes nothing, so it shows what a walk has missed. No evaluation may be under way.
func (e *Evaluator) Census(scope config.NodeSet) iter.Seq[Declaration] {
	return func(yield func(Declaration) bool) {
		for queue := []*module{e.root}; len(queue) > 0; queue = queue[1:] {
			m := queue[0]
			for _, node := range m.in.Nodes {
				if !scope.Has(node) || node.Kind == config.ProviderNode { // a provider is evaluated only if it is used
					continue
				}
				if !yield(m.declaration(node)) {
					return
				}
				if call := m.cells[node.Index].call; call != nil {
					queue = append(queue, call.children...)
				}
			}
		}
	}
}

func (m *module) declaration(node *config.Node) Declaration {
	c, d := &m.cells[node.Index], Declaration{Node: node, Module: m.addr}
	switch {
	case m.isStoodIn():
		d.Progress = StoodIn
	case c.status.Failed:
		d.Progress = Failed
	case c.reached:
		d.Progress = Computed
	}
	if c.block != nil {
		d.Expansion = &c.block.Expansion
	}
	return d
}
