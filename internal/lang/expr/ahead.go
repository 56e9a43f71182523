package expr

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/funcs"
)

// This file holds each kind of expression that skips a part of itself at an unknown value. It looks ahead
// at that part, so that a plan learns of the files that its apply will read; see funcs.Ahead.

// run evaluates the loop, or a copy that differs only in its body.
func (l *loop) run(stock *hclsyntax.ForExpr, ctx *hcl.EvalContext) outcome {
	var ahead *hcl.EvalContext
	if l.reads {
		ahead = funcs.Ahead(ctx)
	}
	if ahead == nil {
		return evaluate(stock, ctx)
	}
	collection, once := evaluate(stock.CollExpr, ctx), *stock
	once.CollExpr = collection.as(stock.CollExpr)
	result := evaluate(&once, ctx)
	if result.value.IsKnown() || result.diags.HasErrors() {
		return result
	}
	elements, marks := collection.value.Unmark()
	if !isPresent(elements) || !elements.CanIterateElements() {
		l.roundAhead(ahead, cty.DynamicVal.WithMarks(marks), cty.DynamicVal.WithMarks(marks))
		return result
	}
	for key, element := range elements.Elements() {
		l.roundAhead(ahead, key.WithMarks(marks), element.WithMarks(marks))
	}
	return result
}

// roundAhead evaluates all of one round, unless its condition is sure to be false.
func (l *loop) roundAhead(ahead *hcl.EvalContext, key, element cty.Value) {
	round := ahead.NewChild()
	round.Variables = map[string]cty.Value{l.stock.KeyVar: key, l.stock.ValVar: element}
	if l.stock.CondExpr != nil {
		if kept, _ := evaluate(l.stock.CondExpr, round).value.Unmark(); kept.RawEquals(cty.False) {
			return
		}
	}
	if l.stock.KeyExpr != nil {
		evaluate(l.stock.KeyExpr, round)
	}
	evaluate(l.stock.ValExpr, round)
}

// skipping is an expression that may not have reached some of its parts, if its value is unknown.
type skipping struct {
	standIn
	inner hclsyntax.Expression
	parts []hclsyntax.Expression
}

// withLookAhead wraps the rewritten form of e, if that is of such a kind.
func withLookAhead(e, rewritten hclsyntax.Expression) hclsyntax.Expression {
	switch inner := rewritten.(type) {
	case *hclsyntax.SplatExpr:
		return &skipping{standFor(e), inner, []hclsyntax.Expression{inner.Each}}
	case *call:
		switch args := inner.stock.Args; {
		case inner.stock.ExpandFinal:
			return &skipping{standFor(e), inner, args[:len(args)-1]}
		case inner.name == "try" && len(args) > 1:
			return &skipping{standFor(e), inner, args[1:]}
		}
	}
	return rewritten
}

func (s *skipping) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := s.inner.Value(ctx)
	if v.IsKnown() || diags.HasErrors() {
		return v, diags
	}
	if ahead := funcs.Ahead(ctx); ahead != nil {
		for _, part := range s.parts {
			evaluate(part, ahead)
		}
	}
	return v, diags
}

// stockJSON is a JSON value without a native form. HCL evaluates its strings, and so looks ahead in none.
type stockJSON struct{ hcl.Expression }

func (j stockJSON) UnwrapExpression() hcl.Expression { return j.Expression }

func (j stockJSON) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := j.Expression.Value(ctx)
	if ahead := funcs.Ahead(ctx); ahead != nil && !diags.HasErrors() && !v.IsWhollyKnown() {
		parts, _ := hcl.ExprList(j.Expression)
		members, _ := hcl.ExprMap(j.Expression)
		for _, member := range members {
			parts = append(parts, member.Key, member.Value)
		}
		for _, part := range parts {
			_, _ = Guard(part).Value(ahead)
		}
	}
	return v, diags
}
