package engine

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/state"
	"loam/internal/value"
)

func (p *draft) planOutputs(stored map[string]state.Output) {
	null := cty.NullVal(cty.DynamicPseudoType)
	asConfigured := sync.OnceValue(p.previewEvaluator)
	for _, node := range p.graph.Root.Nodes {
		if node.Kind != config.OutputNode || !p.selection.nodes.Has(node) || p.destroysAsStored() {
			continue
		}
		v, status := p.evaluator.Value(node, addr.ModuleInstance{})
		if status.Failed {
			continue
		}
		if p.plan.Mode == plan.Destroy && !v.IsWhollyKnown() {
			v, _ = asConfigured().Value(node, addr.ModuleInstance{})
		}
		name, after := node.Output.Name, outputOf(node.Output, v)
		before, existed := stored[name]
		if !existed {
			before.Value = null
		}
		if after.Value.IsWhollyKnown() {
			setOutput(p.plan.Prior, name, after)
		}
		if p.plan.Mode != plan.Destroy {
			p.plan.Changes.AddOutput(outputChange(name, before, after))
		}
	}
	if p.selection.isPartial() {
		return
	}
	for name, before := range p.plan.Prior.Outputs {
		if p.plan.Mode == plan.Destroy || p.Config.Outputs[name] == nil {
			p.plan.Changes.AddOutput(&plan.OutputChange{
				Name: name, Action: plan.Delete, Before: before.Value, After: null, WasSensitive: before.Sensitive, Hidden: before.Hidden,
			})
		}
	}
}

// previewer reads the prior state, and takes the configuration's word for objects that are missing from it.
type previewer struct{ *draft }

func (p previewer) Resource(b *eval.Block) ([]cty.Value, eval.Status) {
	values, status := (&reader{run: p.run, state: p.plan.Prior}).Resource(b)
	for index := range values {
		if at := b.Addr().At(b.Keys[index]); at.Mode == addr.Managed && p.plan.Prior.Get(at.Current()) == nil {
			if v := p.preview(at, b); v != cty.NilVal {
				values[index] = v
			}
		}
	}
	return values, status
}

// previewEvaluator gives the outputs that a destroy shows as deleted, which the references take from a normal plan.
// Nothing else may see its values, since they describe objects that do not exist. So it reports nothing.
func (p *draft) previewEvaluator() *eval.Evaluator {
	options := p.evaluator.Options
	options.Source, options.Conditions = previewer{p}, eval.Skip
	options.Report = func(diags diag.List) bool { return !diags.HasErrors() }
	return eval.New(p.ctx, options)
}

func outputChange(name string, before, after state.Output) *plan.OutputChange {
	change := &plan.OutputChange{
		Name: name, Action: plan.Update, Before: before.Value, After: after.Value,
		WasSensitive: before.Sensitive, Sensitive: after.Sensitive, Hidden: before.Hidden || after.Hidden,
	}
	switch {
	case before.Value.IsNull() && after.Value.IsNull():
		change.Action = plan.NoOp
	case before.Value.IsNull():
		change.Action = plan.Create
	case after.Value.IsWhollyKnown() && after.Value.Equals(before.Value).True() && before.Sensitive == after.Sensitive:
		change.Action = plan.NoOp
	}
	return change
}

func outputOf(declared *config.Output, v cty.Value) state.Output {
	plain, marks := value.Unmark(v)
	return state.Output{Value: plain, Sensitive: declared.Sensitive, Hidden: len(marks.Hidden) > 0 || declared.Ephemeral}
}

// setOutput stores a root output. A null one is not stored.
func setOutput(s *state.State, name string, output state.Output) {
	s.Outputs[name] = output
	if output.Value.IsNull() {
		delete(s.Outputs, name)
	}
}
