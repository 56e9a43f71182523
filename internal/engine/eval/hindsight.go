package eval

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
)

// Settled is what a walk has left in a cell.
type Settled struct {
	Block *Block           // nil for a variable
	Scope *hcl.EvalContext // that all instances share; for a variable, that of its argument, if it has one
	Value cty.Value        // cty.NilVal where only the instances were worked out
	// Uniform says that it is the same in all instances of its module's call.
	Uniform bool
}

// Settled looks at a cell once all walking has ended, and computes nothing. It reports false where no walk came.
func (e *Evaluator) Settled(node *config.Node, in addr.ModuleInstance) (Settled, bool) {
	m := e.root
	for _, step := range in.Calls() {
		c := m.cells[m.in.CallOf(step.Name).Index].call
		if c == nil || !c.block.Has(step.Key) {
			return Settled{}, false
		}
		m = c.children[c.block.Index(step.Key)]
	}
	c := &m.cells[node.Index]
	settled := Settled{Block: c.block, Value: c.value, Uniform: m.call != nil && e.isUniform(node)}
	if c.block != nil {
		settled.Scope = c.block.scope
	} else if node.Kind == config.VariableNode && m.call != nil {
		settled.Scope = m.call.shared[node.Index].scope
	}
	return settled, c.block != nil || c.reached && node.Kind == config.VariableNode
}

// Supposing returns an evaluator of the same configuration and inputs, with other objects.
func (e *Evaluator) Supposing(source Source) *Evaluator { return NewQuiet(e.ctx, e.Options, source) }

// NewQuiet returns an evaluator that only computes: it assumes what is unknown, and checks, records and reports nothing.
func NewQuiet(ctx context.Context, options Options, source Source) *Evaluator {
	options.Source, options.Unknowns, options.Conditions = source, Assume, Skip
	options.Report, options.Checked = func(diags diag.List) bool { return !diags.HasErrors() }, func(Outcome) {}
	options.Watch, options.Revise, options.Mask, options.KeysHidden = nil, nil, nil, nil
	return New(ctx, options)
}

// Repetition returns the argument that repeats the block, or nil.
func (b *Block) Repetition() hcl.Expression {
	if _, source := repetition(b.Node); source != nil {
		return *source
	}
	return nil
}
