package expr

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

const (
	// roughName is the variable that marks a rough context. No expression can spell it.
	roughName = "\x00rough"
	// mostUnknowns is how many elements of a loop's result may hold an unknown in a rough context.
	mostUnknowns = 256
)

// Roughen is for an evaluation that an exact one will follow. In ctx and below it, a loop that gives many unknown elements
// gives what it would for an unknown collection. cty would compare all pairs of them, were they put into a set.
func Roughen(ctx *hcl.EvalContext) { ctx.Variables[roughName] = cty.True }

func isRough(ctx *hcl.EvalContext) bool {
	return ctx != nil && (ctx.Variables[roughName] != cty.NilVal || isRough(ctx.Parent()))
}

func roughened(ctx *hcl.EvalContext, result cty.Value) cty.Value {
	elements, marks := result.Unmark()
	if !isPresent(elements) || !elements.CanIterateElements() || elements.LengthInt() <= mostUnknowns || !isRough(ctx) {
		return result
	}
	unknowns := 0
	for _, element := range elements.Elements() {
		if !element.IsWhollyKnown() {
			unknowns++
		}
	}
	if unknowns > mostUnknowns {
		return cty.DynamicVal.WithMarks(marks)
	}
	return result
}
