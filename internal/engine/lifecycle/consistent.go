package lifecycle

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/provider/schema"
	"loam/internal/value"
)

// checkOutcome finds where a later value (the final plan, or the result) breaks the promise
// of a planned one: what was known must stay, and what was unknown must keep to its type and range.
// The values are unmarked.
func checkOutcome(b *schema.Block, at cty.Path, planned, actual cty.Value) []problem {
	switch {
	case !planned.IsKnown() || planned.RawEquals(actual) || planned.IsNull() && actual.IsNull():
		return nil
	case planned.IsNull():
		return problemAt(at, "an object is there, where none was planned")
	case actual.IsNull():
		return problemAt(at, "the planned object is missing")
	case !actual.IsKnown():
		return problemAt(at, "the planned object has become unknown")
	}
	var problems []problem
	for _, name := range b.AttributeNames() {
		problems = append(problems, checkValue(at.GetAttr(name), planned.GetAttr(name), actual.GetAttr(name))...)
	}
	for _, child := range b.Children() {
		if child.Attribute == nil {
			problems = append(problems,
				checkBlocks(child.Nested, at.GetAttr(child.Name), planned.GetAttr(child.Name), actual.GetAttr(child.Name))...)
		}
	}
	return problems
}

func checkBlocks(n *schema.Nested, at cty.Path, planned, actual cty.Value) []problem {
	check := func(at cty.Path, planned, actual cty.Value) []problem {
		return checkOutcome(n.Block, at, planned, actual)
	}
	switch {
	case n.IsSingle():
		return check(at, planned, actual)
	case !usable(planned) || !usable(actual):
		return nil // the legacy SDK cannot keep null, unknown and empty collections apart
	case n.Nesting == schema.NestingSet:
		return checkSet(at, planned, actual, check)
	case planned.LengthInt() != actual.LengthInt():
		return problemAt(at, "planned %d blocks, got %d", planned.LengthInt(), actual.LengthInt())
	}
	return checkElements(at, planned, actual, check)
}

func checkValue(at cty.Path, planned, actual cty.Value) []problem {
	ty := planned.Type()
	switch {
	case ty == cty.DynamicPseudoType || planned.RawEquals(actual) || planned.IsNull() && actual.IsNull():
		return nil
	case actual.Type() != cty.DynamicPseudoType && len(actual.Type().TestConformance(ty)) > 0:
		return problemAt(at, "planned the type %s, got %s", ty.FriendlyName(), actual.Type().FriendlyName())
	case !planned.IsKnown():
		if actual.IsKnown() && planned.Range().Includes(actual).RawEquals(cty.False) {
			return problemAt(at, "got %s, which the plan had ruled out", show(actual))
		}
		return nil
	case !actual.IsKnown():
		return problemAt(at, "planned a known value, got an unknown one")
	case planned.IsNull() || actual.IsNull() || ty.IsPrimitiveType():
		return problemAt(at, "planned %s, got %s", show(planned), show(actual))
	case ty.IsSetType():
		return checkSet(at, planned, actual, checkValue)
	}
	return checkElements(at, planned, actual, checkValue)
}

type comparison func(at cty.Path, planned, actual cty.Value) []problem

func checkElements(at cty.Path, planned, actual cty.Value, check comparison) []problem {
	var problems []problem
	for key, promised := range planned.Elements() {
		if got, found := element(actual, key); found {
			problems = append(problems, check(schema.ElementPath(at, planned, key), promised, got)...)
		} else {
			problems = append(problems, problemAt(at, "the planned element %s is missing", show(key))...)
		}
	}
	for key := range actual.Elements() {
		if _, found := element(planned, key); !found {
			problems = append(problems, problemAt(at, "the element %s was not planned", show(key))...)
		}
	}
	return problems
}

// checkSet wants a counterpart for each element of either set. Unknown elements may have merged, but none may be added.
func checkSet(at cty.Path, planned, actual cty.Value, check comparison) []problem {
	promised, got := planned.AsValueSlice(), actual.AsValueSlice()
	if len(got) > len(promised) {
		return problemAt(at, "planned %d elements, got %d", len(promised), len(got))
	}
	keeps := func(p, g int) bool { return len(check(at, promised[p], got[g])) == 0 }
	isKept := func(g, p int) bool { return keeps(p, g) }
	kept, wanted := make([]bool, len(promised)), make([]bool, len(got))
	for i, group := range value.FindLookalikes(promised, got) {
		if group.Patterns[0] == i {
			match(group.Patterns, group.Values, kept, keeps)
			match(group.Values, group.Patterns, wanted, isKept)
		}
	}
	// The check forgives a few differences that part lookalikes, such as unknown blocks.
	if !allMatched(kept, len(got), keeps) {
		return problemAt(at, "a planned element of the set is missing")
	}
	if !allMatched(wanted, len(promised), isKept) {
		return problemAt(at, "an element of the set was not planned")
	}
	return nil
}

// match notes which of these have a counterpart among those. Each search starts at the element's own position,
// since both are usually in the same order.
func match(these, those []int, matched []bool, fits func(this, that int) bool) {
	for i, this := range these {
		for j := 0; j < len(those) && !matched[this]; j++ {
			matched[this] = fits(this, those[(i+j)%len(those)])
		}
	}
}

// allMatched tries each element that has no counterpart yet against all of the other set.
func allMatched(matched []bool, others int, fits func(this, that int) bool) bool {
	for this, found := range matched {
		for j := 0; j < others && !found; j++ {
			found = fits(this, (this+j)%others)
		}
		if !found {
			return false
		}
	}
	return true
}
