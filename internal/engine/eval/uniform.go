package eval

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/config"
	"loam/internal/lang/expr"
)

// share computes a uniform node once for all instances of its module's call.
// So a large collection that each is handed, or derives, costs its size once.
func (e *Evaluator) share(m *module, node *config.Node, compute func() (cty.Value, Status)) (cty.Value, Status) {
	if e.NoShortcuts || m.parent == nil || len(m.call.children) == 1 || !e.isUniform(node) {
		return compute()
	}
	all := &m.call.shared[node.Index]
	all.computed.Do(func() { all.value, all.valueStatus = compute() })
	return all.value, all.valueStatus
}

// isUniform reports whether a node of a called module is sure to have one value in all instances of one call.
func (e *Evaluator) isUniform(node *config.Node) bool {
	return e.uniform.Get(node, func() bool {
		switch node.Kind {
		case config.VariableNode, config.ValidationNode:
			argument := node.In.Call.Arguments[node.Variable.Name]
			return argument == nil || expr.IsInvariant(argument.Expr)
		case config.LocalNode:
			differs := func(link config.Link) bool { return !e.isUniform(link.Target) }
			return expr.IsInvariant(node.Local.Expr) && !slices.ContainsFunc(node.Links, differs)
		}
		return false
	})
}
