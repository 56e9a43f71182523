package schema

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/value"
)

// source is a block as written: a plain one, or a dynamic one that stands for many.
type source struct {
	header  *hcl.Block
	content *Decoder

	forEach  hcl.Expression // nil for a plain block
	iterator string
	label    hcl.Expression // for a map of blocks
}

// iteration is what a dynamic block's for_each does to the arguments of its content.
type iteration struct {
	marks   cty.ValueMarks
	unknown bool           // for_each is unknown, here or in an enclosing block
	shroud  cty.ValueMarks // the marks of that for_each
}

func (p preparer) dynamic(n *Nested, block *hcl.Block) (source, diag.List) {
	s := source{header: block, iterator: block.Labels[0]}
	layout := &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "for_each", Required: true}, {Name: "iterator"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
	}
	if n.Nesting == NestingMap {
		layout.Attributes = append(layout.Attributes, hcl.AttributeSchema{Name: "labels", Required: true})
	}
	content, diags := block.Body.Content(layout)
	if diags.HasErrors() {
		return s, diags
	}
	if iterator := content.Attributes["iterator"]; iterator != nil {
		name, diags := hcl.AbsTraversalForExpr(iterator.Expr)
		if diags.HasErrors() {
			return s, diags
		} else if len(name) != 1 {
			return s, diag.ErrorAt(name.SourceRange(), "Invalid dynamic iterator name",
				"Name the iterator with one word, without dots or quotes.")
		}
		s.iterator = name.RootName()
	}
	if labels := content.Attributes["labels"]; labels != nil {
		list, diags := hcl.ExprList(labels.Expr)
		const detail = "Each %q block takes exactly one label."
		switch {
		case diags.HasErrors():
			return s, diags
		case len(list) == 0:
			return s, diag.ErrorAt(labels.Expr.Range(), "Insufficient dynamic block labels", detail, block.Labels[0])
		case len(list) > 1:
			return s, diag.ErrorAt(list[1].Range(), "Extraneous dynamic block label", detail, block.Labels[0])
		}
		s.label = p.expression(list[0])
	}
	if len(content.Blocks) == 0 {
		return s, diag.ErrorAt(content.MissingItemRange, "Missing dynamic content block",
			"Put the arguments of the blocks that this makes into a content block.")
	} else if len(content.Blocks) > 1 {
		return s, diag.ErrorAt(content.Blocks[1].DefRange, "Extraneous dynamic content block",
			"This is a second content block. Merge the two.")
	}
	s.forEach = p.expression(content.Attributes["for_each"].Expr)
	s.content = p.body(n.Block, content.Blocks[0].Body)
	return s, nil
}

// expand appends the blocks that the source stands for, still to be evaluated.
func (s *source) expand(items []item, ctx *hcl.EvalContext, outer iteration) ([]item, diag.List) {
	inner := iteration{unknown: outer.unknown, shroud: outer.shroud}
	if s.forEach == nil {
		plain := item{source: s, ctx: ctx, iteration: inner}
		if len(s.header.Labels) > 0 {
			plain.label = s.header.Labels[0]
		}
		return append(items, plain), nil
	}
	collection, diags := s.forEach.Value(ctx)
	if diags.HasErrors() {
		return items, diags
	}
	collection, inner.marks = collection.Unmark()
	const invalid = "Invalid dynamic for_each value"
	if ty := collection.Type(); !collection.CanIterateElements() && ty != cty.DynamicPseudoType {
		return items, append(diags, expressionError(s.forEach, ctx, invalid,
			"A "+ty.FriendlyName()+" has no elements to make blocks from. Give a list, a set or a map."))
	} else if collection.IsNull() {
		return items, append(diags, expressionError(s.forEach, ctx, invalid, "It is null. To make no blocks, give an empty list."))
	}
	add := func(key, element cty.Value) {
		next := item{source: s, ctx: ctx.NewChild(), iteration: inner}
		next.ctx.Variables = s.variables(key, element)
		labelDiags := next.readLabel()
		if len(inner.marks) > 0 {
			next.ctx.Variables = s.variables(conceal(key, inner.marks), conceal(element, inner.marks))
		}
		diags = append(diags, labelDiags...)
		if !labelDiags.HasErrors() {
			items = append(items, next)
		}
	}
	if !collection.IsKnown() {
		if !inner.unknown {
			inner.unknown, inner.shroud = true, inner.marks
		}
		add(cty.DynamicVal, cty.DynamicVal)
		return items, diags
	}
	for key, element := range collection.Elements() {
		add(key, element)
	}
	return items, diags
}

func (s *source) variables(key, element cty.Value) map[string]cty.Value {
	return map[string]cty.Value{s.iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})}
}

// conceal gives an iterator the marks of its collection, with Hidden for Sensitive. The reference
// tools leave it unmarked, and so show it where a block inside the dynamic one uses it.
func conceal(v cty.Value, marks cty.ValueMarks) cty.Value {
	for mark := range marks {
		if mark == value.Sensitive {
			mark = value.Hidden
		}
		v = v.Mark(mark)
	}
	return v
}

// readLabel evaluates the label of a dynamic block, where it has one.
func (block *item) readLabel() diag.List {
	source := block.source.label
	if source == nil {
		return nil
	}
	label, diags := source.Value(block.ctx)
	if diags.HasErrors() {
		return diags
	}
	label, marks := label.Unmark()
	block.hiddenLabel = marks.Has(value.Hidden)
	delete(marks, value.Hidden)
	var problem string
	switch label, err := value.Convert(label, cty.String); {
	case err != nil:
		problem = "A label is text, and this cannot become that: " + err.Error() + "."
	case label.IsNull():
		problem = "This label is null. Give it a string."
	case !label.IsKnown():
		problem = "This label will be known only at apply, but the plan needs it. Build it from known values."
	case len(marks) > 0:
		problem = "This label is sensitive or ephemeral, and labels are shown. Build it from other values."
	default:
		block.label = label.AsString()
		return diags
	}
	return append(diags, expressionError(source, block.ctx, "Invalid dynamic block label", problem))
}
