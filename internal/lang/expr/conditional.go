package expr

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

// conditional finds its branches' common type in linear time. Where only the condition differs
// between instances, each of its three outcomes is computed once.
type conditional struct {
	standIn
	stock    hclsyntax.ConditionalExpr
	branches *inputs    // if both are the same for all instances
	branch   [2]*inputs // of each one that is the same for all instances
}

// choice is what a valid condition says.
type choice int

const (
	whenTrue choice = iota
	whenFalse
	undecided
)

func (c *conditional) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	condition := evaluate(c.stock.Condition, ctx)
	plain, marks := condition.value.Unmark()
	var chosen choice
	switch {
	case len(condition.diags) > 0 || plain.IsNull() || plain.IsKnown() && plain.Type() != cty.Bool:
		return c.ask(ctx, condition, evaluate(c.stock.TrueResult, ctx), evaluate(c.stock.FalseResult, ctx)).result()
	case !plain.IsKnown():
		chosen = undecided
	case plain.False():
		chosen = whenFalse
	}
	if c.branches != nil {
		known, ok := c.branches.shared(ctx, strconv.Itoa(int(chosen)), func(scope *hcl.EvalContext) outcome {
			return c.choose(scope, plain, chosen)
		})
		if ok && len(known.diags) == 0 { // a diagnostic may be about the condition too, so it needs the instance
			return known.value.WithMarks(marks), nil
		}
	}
	result := c.choose(ctx, condition.value, chosen)
	return result.value, result.diags
}

func (c *conditional) choose(ctx *hcl.EvalContext, condition cty.Value, chosen choice) outcome {
	both := [2]outcome{evaluate(c.stock.TrueResult, ctx), evaluate(c.stock.FalseResult, ctx)}
	a, b := both[whenTrue].value, both[whenFalse].value
	if chosen != undecided && a.Type().IsPrimitiveType() && a.Type() == b.Type() {
		return outcome{value: both[chosen].value.WithSameMarks(condition, a, b), diags: both[chosen].diags}
	}
	if common, ok := c.commonType(ctx, [2]cty.Value{a, b}); ok {
		// HCL is left with operands of one type, and nothing to unify.
		converted, failed := both, false
		for i, branch := range both {
			converted[i].value = cty.UnknownVal(common).RefineNotNull().WithMarks(branch.value.Marks())
			if choice(i) == chosen {
				convert := func() cty.Value { return convertTo(branch.value, common) }
				converted[i].value = c.remembered(ctx, i, "as "+common.GoString(), convert)
				failed = converted[i].value == cty.NilVal
			}
		}
		if !failed {
			both = converted
		}
	}
	return c.ask(ctx, outcome{value: condition}, both[whenTrue], both[whenFalse])
}

// convertTo returns cty.NilVal unless the value takes just that type.
func convertTo(v cty.Value, ty cty.Type) cty.Value {
	converted, err := value.Convert(v, ty)
	if err != nil || !converted.Type().Equals(ty) {
		return cty.NilVal
	}
	return converted
}

// remembered answers a question about one branch, and only once if the branch is the same for all instances.
func (c *conditional) remembered(ctx *hcl.EvalContext, branch int, question string, answer func() cty.Value) cty.Value {
	if in := c.branch[branch]; in != nil {
		if known, ok := in.shared(ctx, question, func(*hcl.EvalContext) outcome { return outcome{value: answer()} }); ok {
			return known.value
		}
	}
	return answer()
}

// commonType is commonCollection, which need not go through a large branch again for each small one that it meets.
// Two of different sizes can meet only in a collection, so just the types of the small one's members count.
func (c *conditional) commonType(ctx *hcl.EvalContext, both [2]cty.Value) (cty.Type, bool) {
	for large, in := range c.branch {
		if small := both[1-large].Type(); in != nil && isPresent(both[1-large]) && size(both[large].Type()) > size(small) {
			sample := c.remembered(ctx, large, "beside "+memberTypes(small), func() cty.Value {
				if common, ok := commonCollection(both[whenTrue], both[whenFalse]); ok {
					return cty.NullVal(common)
				}
				return cty.DynamicVal
			})
			return sample.Type(), sample.IsNull()
		}
	}
	return commonCollection(both[whenTrue], both[whenFalse])
}

// size counts the members of an object or tuple type.
func size(ty cty.Type) int {
	switch {
	case ty.IsObjectType():
		return len(ty.AttributeTypes())
	case ty.IsTupleType():
		return ty.Length()
	}
	return 0
}

// memberTypes spells a type, without the names and the repetitions of its members.
func memberTypes(ty cty.Type) string {
	var spelled []string
	switch {
	case ty.IsObjectType():
		for _, member := range ty.AttributeTypes() {
			spelled = append(spelled, member.GoString())
		}
		slices.Sort(spelled)
		return "object of " + strings.Join(slices.Compact(spelled), ", ")
	case ty.IsTupleType():
		for _, member := range ty.TupleElementTypes() {
			spelled = append(spelled, member.GoString())
		}
		return "tuple of " + strings.Join(slices.Compact(spelled), ", ")
	}
	return ty.GoString()
}

// ask leaves the decision to HCL.
func (c *conditional) ask(ctx *hcl.EvalContext, condition, a, b outcome) outcome {
	stock := c.stock
	stock.Condition, stock.TrueResult, stock.FalseResult = condition.as(stock.Condition), a.as(stock.TrueResult), b.as(stock.FalseResult)
	result := evaluate(&stock, ctx)
	for _, d := range result.diags {
		namesKey := d.Summary == "Inconsistent conditional result types" && strings.Contains(d.Detail, `attribute "`)
		if namesKey && (a.value.ContainsMarked() || b.value.ContainsMarked()) {
			d.Detail = "The two branches have no type in common. " +
				"How they differ is not shown, because it could reveal the keys of a sensitive or ephemeral value."
		}
	}
	return result
}

// commonCollection returns the list or map type in which a tuple or an object meets the other branch.
func commonCollection(a, b cty.Value) (cty.Type, bool) {
	if !isPresent(a) || !isPresent(b) {
		return cty.NilType, false
	}
	x, y := a.Type(), b.Type()
	if x.IsCollectionType() {
		x, y = y, x
	}
	switch {
	case x.IsTupleType() && y.IsTupleType(), x.IsObjectType() && y.IsObjectType():
	case x.IsTupleType() && y.IsListType() && alike(x.TupleElementTypes()):
		x = cty.List(x.TupleElementType(0))
	case x.IsObjectType() && y.IsMapType():
		members := slices.Collect(maps.Values(x.AttributeTypes()))
		if !alike(members) {
			return cty.NilType, false
		}
		x = cty.Map(members[0])
	default:
		return cty.NilType, false
	}
	if y.IsCollectionType() && !x.Equals(y) && !x.ElementType().IsPrimitiveType() {
		return cty.NilType, false
	}
	common := value.Unify([]cty.Type{x, y})
	return common, common != cty.NilType && common.IsCollectionType() && !common.HasDynamicTypes()
}

func alike(types []cty.Type) bool {
	return len(types) > 0 && !slices.ContainsFunc(types, func(ty cty.Type) bool { return !ty.Equals(types[0]) })
}
