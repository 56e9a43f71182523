package causes

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// reference follows a name to what declares it.
func (f *frame) reference(traversal hcl.Traversal, p part) inputs {
	if read := f.named(traversal.RootName()); read != nil {
		return read(append(partOf(traversal), p...))
	}
	ref, _ := addr.ParseRef(traversal)
	rest := partOf(ref.Rest)
	if ref.Output != "" {
		rest = rest.under(step{spelled, ref.Output})
	}
	if key, isKeyed := stepOf(ref.Key.Value()); isKeyed {
		rest = rest.under(key)
	}
	p = append(rest, p...)
	switch ref.Kind {
	case addr.RefVariable:
		return f.variable(cell{f.in.Input(ref.Name), f.module}, p)
	case addr.RefLocal:
		node := f.in.Local(ref.Name)
		return f.declared(cell{node, f.module}, node.Local.Expr, p)
	case addr.RefModule:
		return f.called(cell{f.in.CallOf(ref.Name), f.module}, p)
	case addr.RefResource:
		node := f.Evaluator.Graph.Resource(ref.Resource.In(f.module).Config())
		return union(f.resource(cell{node, f.module}, p), f.written(ref.Range).asAside())
	}
	if ref.Name == "cwd" || ref.Name == "workspace" {
		return inputs{{identity: identity{kind: plan.CauseBuiltin, name: ref.String()}}}
	}
	return f.written(ref.Range).asAside()
}

// declared traces a local or an output.
func (t *tracer) declared(c cell, e hcl.Expression, p part) inputs {
	settled, ok := t.Evaluator.Settled(c.node, c.in)
	if !ok {
		return nil // a test stands in for the module
	}
	if settled.Uniform {
		c.in = remember(&t.standIns, cell{c.node, c.in.Parent()}, func() addr.ModuleInstance { return c.in })
	}
	return t.frameOf(c, settled.Scope).converted(t.native(e), settled.Value, p)
}

// converted traces the expression of a declaration, whose type may have turned a list into a set.
func (f *frame) converted(e hcl.Expression, final cty.Value, p part) inputs {
	p, entered := p.beforeSet(final)
	if entered {
		return f.argument(e, p).asVague()
	}
	return f.argument(e, p)
}

func (t *tracer) variable(c cell, p part) inputs {
	v, line := c.node.Variable, plan.LineOf(c.node.Range)
	var typed []plan.Line // a type can reorder a value, and fill in its optional attributes
	if !v.Type.IsPrimitiveType() && v.Type != cty.DynamicPseudoType {
		typed = []plan.Line{line}
	}
	usesDefault := func(given cty.Value) bool { return given == cty.NilVal || given.IsNull() && !v.Nullable }
	own := input{identity: identity{kind: plan.CauseVariable, name: c.node.String()}, setBy: "default", line: line, declared: line}
	if c.in.IsRoot() {
		if given := t.Evaluator.Inputs[v.Name]; !usesDefault(given.Value) {
			set := own
			set.setBy, set.line, set.via = given.SetBy, plan.LineOf(given.Range), typed
			return t.withOptional(c, given.Value, p, inputs{set})
		} else if given.Range.Filename != "" {
			own.via = []plan.Line{plan.LineOf(given.Range)}
		}
		return inputs{own}
	}
	own.kind = plan.CauseEdit
	argument := c.node.In.Call.Arguments[v.Name]
	settled, ok := t.Evaluator.Settled(c.node, c.in)
	call, _ := t.Evaluator.Settled(c.node.In.CallNode, c.in.Parent())
	if argument == nil || !ok {
		return inputs{own}.through(plan.LineOf(c.node.In.Call.Range))
	}
	e, key := t.native(argument.Expr), c.in.Call().Key
	f := remember(&t.arguments, c, func() *frame {
		// The instances of a call share the frame of each argument.
		shared := cell{c.node, c.in.Parent().Child(c.in.Call().Name, addr.Key{})}
		return t.frameOf(shared, settled.Scope).instance(call.Block, key)
	})
	if !v.Nullable && usesDefault(f.value(e)) {
		return union(inputs{own}, f.argument(e, nil).asAside())
	}
	all := f.converted(e, settled.Value, p).through(typed...)
	if v.Defaults == nil {
		return all
	}
	return t.withOptional(c, f.value(e), p, all)
}

// withOptional adds a variable's type to the inputs of a part that the caller left to an optional attribute's default.
func (t *tracer) withOptional(c cell, given cty.Value, p part, all inputs) inputs {
	settled, _ := t.Evaluator.Settled(c.node, c.in)
	final, _ := p.at(settled.Value)
	if set, _ := p.at(given); c.node.Variable.Defaults == nil || final.IsNull() || !set.IsNull() {
		return all
	}
	line := plan.LineOf(c.node.Range)
	own := input{identity: identity{kind: plan.CauseEdit, name: "optional()"}, setBy: "in " + c.node.String(), line: line, declared: line}
	return union(inputs{own}, all.asAside())
}

// called traces the outputs of a module's instances.
func (t *tracer) called(c cell, p part) inputs {
	settled, ok := t.Evaluator.Settled(c.node, c.in)
	if !ok {
		return nil
	}
	b, child := settled.Block, c.node.Child
	chosen, p, isExtent := choose(b, b.Keys, p)
	var all inputs
	first, rest := p.split()
	names := []string{first.key}
	if !first.isKey() {
		names = slices.Sorted(maps.Keys(child.Outputs))
	}
	for _, key := range chosen {
		for _, name := range names {
			if node := child.Output(name); node != nil && first.kind < keys {
				all.add(t.declared(cell{node, c.in.Child(child.Call.Name, key)}, node.Output.Expr, rest)...)
			}
		}
	}
	mayBeNew := len(chosen) == 1 && !t.wasOccupied(addr.AbsResource{Module: c.in.Child(child.Call.Name, chosen[0])})
	if (isExtent || mayBeNew) && b.Repeat != eval.Once {
		all.add(t.repetition(b, part{{kind: keys}}).asAside()...)
	}
	return all
}

// choose returns the instances of a block that a part is in, and the part of each. IsExtent says that it matters which there are.
func choose(b *eval.Block, among []addr.Key, p part) (chosen []addr.Key, within part, isExtent bool) {
	if b.Repeat != eval.Count && b.Repeat != eval.ForEach {
		return among, p, !b.Has(addr.Key{})
	}
	switch first, rest := p.split(); first.kind {
	case every:
		return among, rest, true
	case keys:
		return among, part{{kind: presence}}, true
	case presence:
		return nil, nil, false
	default:
		key := addr.StringKey(first.key)
		if b.Repeat == eval.Count {
			key = addr.IntKey(first.index())
		}
		return []addr.Key{key}, rest, !b.Has(key) || len(rest) == 1 && rest[0].kind == presence
	}
}

// repetition traces a block's count or enabled, or a part of its for_each.
func (t *tracer) repetition(b *eval.Block, p part) inputs {
	f, e := t.blockFrame(b), t.native(b.Repetition())
	if b.Repeat != eval.ForEach || f.value(e).Type().IsSetType() {
		p = nil
	}
	return f.argument(e, p)
}

// blockOf returns nil where the plan did not come to the block.
func (t *tracer) blockOf(node *config.Node, in addr.ModuleInstance) *eval.Block {
	settled, _ := t.Evaluator.Settled(node, in)
	return settled.Block
}
