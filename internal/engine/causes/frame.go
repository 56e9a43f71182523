package causes

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
	"loam/internal/provider/schema"
)

// frame is a declaration in one module instance or, within that, one instance, round of a loop or dynamic block.
type frame struct {
	*declaration
	outer *frame
	scope *hcl.EvalContext
	bound readers

	traced    map[question]inputs
	values    map[hcl.Expression]outcome
	rounds    map[*hclsyntax.ForExpr]*unrolled
	positions map[*hclsyntax.ObjectConsExpr]map[string]int
	blocks    map[*schema.Decoder]expanded
}

type declaration struct {
	*tracer
	name   string // without keys, which may be secrets
	line   plan.Line
	in     *config.Namespace // where its expressions stand
	module addr.ModuleInstance
}

// readers tell, for each name that a frame binds, what a part of its value was made from.
type readers map[string]func(part) inputs

type question struct {
	of   hcl.Expression
	part string
}

type outcome struct {
	value  cty.Value
	failed bool
}

// cell is a declaration in one module instance.
type cell struct {
	node *config.Node
	in   addr.ModuleInstance
}

// remember is graph.Memo for one goroutine. Each round of a loop has its frame, which must cost next to nothing.
func remember[K comparable, V any](memo *map[K]V, key K, compute func() V) V {
	known, ok := (*memo)[key]
	if !ok {
		known = compute()
		if *memo == nil {
			*memo = map[K]V{}
		}
		(*memo)[key] = known
	}
	return known
}

func (t *tracer) frameOf(c cell, scope *hcl.EvalContext) *frame {
	return remember(&t.frames, c, func() *frame {
		d := &declaration{tracer: t, name: c.node.String(), line: plan.LineOf(c.node.Range), in: c.node.In, module: c.in}
		if c.node.Kind == config.VariableNode {
			d.in, d.module, d.line = d.in.Outer, d.module.Parent(), plan.LineOf(d.in.Call.Arguments[c.node.Variable.Name].Range)
		}
		return &frame{declaration: d, scope: scope}
	})
}

func (t *tracer) blockFrame(b *eval.Block) *frame {
	return t.frameOf(cell{b.Node, b.Module}, b.Context(addr.Key{}, cty.NilVal))
}

// with returns a frame that binds more names.
func (f *frame) with(values map[string]cty.Value, bound readers) *frame {
	scope := f.scope.NewChild()
	scope.Variables = values
	return &frame{declaration: f.declaration, outer: f, scope: scope, bound: bound}
}

// instance binds count and each for one key of a block. An instance's key is part of its address, and so never changes.
func (f *frame) instance(b *eval.Block, key addr.Key) *frame {
	return f.with(b.Context(key, cty.NilVal).Variables, readers{
		"count": func(part) inputs { return nil },
		"each": func(p part) inputs {
			first, rest := p.split()
			outer, elements := f.blockFrame(b), f.native(b.Repetition())
			switch {
			case first.key == "key":
				return nil
			case outer.value(elements).Type().IsSetType(): // the value is the key, but it may have been a map
				return outer.literal(elements).asAside()
			case first.kind == every:
				rest = nil
			}
			return outer.argument(elements, rest.under(step{computed, key.Name}))
		},
	})
}

// named returns nil where no frame binds the name.
func (f *frame) named(name string) func(part) inputs {
	for ; f != nil; f = f.outer {
		if read := f.bound[name]; read != nil {
			return read
		}
	}
	return nil
}

// widestFor returns the outermost frame that binds all that the expression names.
func (f *frame) widestFor(e hcl.Expression) *frame {
	if f.outer == nil {
		return f
	}
	names := remember(&f.free, e, e.Variables)
	isBound := func(name hcl.Traversal) bool { return f.bound[name.RootName()] != nil }
	for f.outer != nil && f.bound[splatElement] == nil && !slices.ContainsFunc(names, isBound) {
		f = f.outer
	}
	return f
}

func (f *frame) evaluate(e hcl.Expression) outcome {
	f = f.widestFor(e)
	return remember(&f.values, e, func() outcome {
		v, diags := remember(&f.quick, e, func() hcl.Expression { return f.Evaluator.Rewrite(e) }).Value(f.scope)
		if diags.HasErrors() {
			return outcome{cty.DynamicVal, true}
		}
		return outcome{value: v}
	})
}

func (t *tracer) native(e hcl.Expression) hcl.Expression {
	return remember(&t.natives, e, func() hcl.Expression { return expr.Native(e) })
}

// literal names the declaration itself as an input.
func (f *frame) literal(e hcl.Expression) inputs { return f.written(e.Range()) }

func (d *declaration) written(place hcl.Range) inputs {
	return inputs{{identity: identity{kind: plan.CauseEdit, name: d.name}, line: plan.LineOf(place), declared: d.line}}
}
