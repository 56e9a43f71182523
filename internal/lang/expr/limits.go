package expr

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/value"
)

// number is an operand or a result of arithmetic, which must stay within the range of numbers.
type number struct {
	standIn
	inner hclsyntax.Expression
}

func inRange(original, inner hclsyntax.Expression) hclsyntax.Expression {
	if _, isLiteral := inner.(*hclsyntax.LiteralValueExpr); isLiteral { // package nesting has checked it
		return inner
	}
	return &number{standFor(original), inner}
}

func (n *number) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := n.inner.Value(ctx)
	if value.OutOfRange(v) {
		refusal := diag.ErrorAt(n.Range(), "Number out of range", "This cannot be computed: %s.", value.ErrNumberRange)
		return cty.UnknownVal(cty.Number).WithSameMarks(v), append(diags, refusal...)
	}
	return v, diags
}

func tooLong(place hcl.Range) diag.List {
	return diag.ErrorAt(place, "String too long", "This template cannot be rendered: %s. Build less text.", value.ErrTextTooLong)
}

// template measures its parts before it joins them. Parts that are not plain text are left to HCL.
type template struct {
	standIn
	parts []hclsyntax.Expression
}

func (t *template) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	parts, size, isPlain := make([]outcome, 0, 8), 0, true
	for _, e := range t.parts {
		part := evaluate(e, ctx)
		part.value, _ = value.NumberAsText(part.value)
		size += len(value.Text(part.value))
		if size > value.MaxText {
			return cty.UnknownVal(cty.String), tooLong(t.Range())
		}
		isPlain = isPlain && len(part.diags) == 0 && part.value.Type() == cty.String && isPresent(part.value) && !part.value.IsMarked()
		parts = append(parts, part)
	}
	if !isPlain {
		stock := hclsyntax.TemplateExpr{Parts: make([]hclsyntax.Expression, len(parts)), SrcRange: t.Range()}
		for i, part := range parts {
			stock.Parts[i] = part.as(t.parts[i])
		}
		return stock.Value(ctx)
	}
	if len(parts) == 1 {
		return parts[0].value, nil
	}
	var text strings.Builder
	text.Grow(size)
	for _, part := range parts {
		text.WriteString(part.value.AsString())
	}
	return cty.StringVal(text.String()), nil
}

// repetition is a template's for directive. It stops at the round that makes the text too long.
type repetition struct {
	standIn
	rounds *loop
}

func (r *repetition) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	stock := *r.rounds.stock
	meter := &metered{standIn: standFor(stock.ValExpr), inner: stock.ValExpr}
	stock.ValExpr = meter
	rounds := r.rounds.run(&stock, ctx)
	if meter.size > value.MaxText {
		return cty.UnknownVal(cty.String), tooLong(r.Range())
	}
	rounds.diags = r.rounds.withoutSecrets(ctx, rounds)
	return (&hclsyntax.TemplateJoinExpr{Tuple: rounds.as(r.rounds)}).Value(ctx)
}

// metered adds up the text of the rounds of one evaluation.
type metered struct {
	standIn
	inner hclsyntax.Expression
	size  int
	ended bool // a limit was passed, and later rounds would take as long to fail
}

func (m *metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.ended {
		return cty.UnknownVal(cty.String), nil
	}
	v, diags := m.inner.Value(ctx)
	m.size += len(value.Text(v))
	m.ended = m.size > value.MaxText || len(diags) > 0 && value.LimitIn(diags[0].Detail) != nil
	return v, diags
}
