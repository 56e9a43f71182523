package expr

import (
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// standIn makes a node pass for the original in all but Value. HCL's walkers see it as
// parentheses around the original, so they find its variables.
type standIn struct{ hclsyntax.ParenthesesExpr }

func standFor(e hclsyntax.Expression) standIn {
	return standIn{hclsyntax.ParenthesesExpr{Expression: e, SrcRange: e.Range()}}
}

// UnwrapExpression serves static analysis, such as hcl.ExprList.
func (s *standIn) UnwrapExpression() hcl.Expression { return s.Expression }

// constant has no variables and no calls, so one result serves every scope.
type constant struct {
	standIn
	inner hclsyntax.Expression
	once  sync.Once
	value cty.Value // NilVal if there are diagnostics
}

func (c *constant) Value(ctx *hcl.EvalContext) (v cty.Value, diags hcl.Diagnostics) {
	c.once.Do(func() {
		v, diags = c.inner.Value(ctx)
		if len(diags) == 0 {
			c.value = v
		}
	})
	switch {
	case len(diags) > 0:
		return v, diags
	case c.value == cty.NilVal:
		return c.inner.Value(ctx)
	}
	return c.value, nil
}

// memoized is the same for all instances, and is computed once in a scope.
type memoized struct {
	standIn
	inner  hclsyntax.Expression
	inputs inputs
}

func (m *memoized) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	known, ok := m.inputs.shared(ctx, "", func(scope *hcl.EvalContext) outcome { return evaluate(m.inner, scope) })
	if ok {
		return known.result()
	}
	return m.inner.Value(ctx)
}

func evaluate(e hclsyntax.Expression, ctx *hcl.EvalContext) outcome {
	v, diags := e.Value(ctx)
	return outcome{value: v, diags: diags}
}

// evaluated hands HCL an operand that a fast path has already evaluated, so that declining costs no second evaluation.
type evaluated struct {
	standIn
	outcome outcome
}

func (o outcome) as(e hclsyntax.Expression) hclsyntax.Expression { return &evaluated{standFor(e), o} }

func (e *evaluated) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return e.outcome.value, e.outcome.diags
}

// remainder replaces the stack trace that cty gives for the remainder of an infinity.
type remainder struct {
	standIn
	inner hclsyntax.Expression
}

func (r *remainder) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := r.inner.Value(ctx)
	for _, d := range diags {
		if strings.HasPrefix(d.Detail, "Error during operation: panic") {
			d.Detail = "Error during operation: the remainder is not a number, because an operand is infinite."
		}
	}
	return v, diags
}
