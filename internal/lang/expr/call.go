package expr

import (
	"math/big"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

// call answers the functions that read one part of a collection without calling them, because
// every call walks all of its arguments for marks. Whatever is unusual goes to the function.
type call struct {
	standIn
	stock hclsyntax.FunctionCallExpr
	name  string  // without core::
	first *inputs // of the first argument, if it is the same for all instances
}

func (c *call) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	holder, defined := findFunction(ctx, c.stock.Name)
	if !defined {
		return c.stock.Value(holder) // HCL takes its suggestions from this very context
	}
	if !c.hasShortcut() {
		return c.stock.Value(ctx)
	}
	args := make([]outcome, len(c.stock.Args))
	for i, arg := range c.stock.Args {
		args[i] = evaluate(arg, ctx)
	}
	if !slices.ContainsFunc(args, func(arg outcome) bool { return len(arg.diags) > 0 }) && isPresent(args[0].value) {
		if result, ok := c.shortcut(ctx, args); ok {
			return result, nil
		}
	}
	stock := c.stock
	stock.Args = make([]hclsyntax.Expression, len(args))
	for i, arg := range args {
		stock.Args[i] = arg.as(c.stock.Args[i])
	}
	return stock.Value(ctx)
}

// findFunction reports whether the function exists. If not, it returns the nearest context that has any.
func findFunction(ctx *hcl.EvalContext, name string) (*hcl.EvalContext, bool) {
	var nearest *hcl.EvalContext
	for at := ctx; at != nil; at = at.Parent() {
		if _, defined := at.Functions[name]; defined {
			return at, true
		}
		if nearest == nil && at.Functions != nil {
			nearest = at
		}
	}
	if nearest == nil {
		return ctx, false
	}
	suggesting := ctx.NewChild()
	suggesting.Functions = nearest.Functions
	return suggesting, false
}

func (c *call) hasShortcut() bool {
	switch count := len(c.stock.Args); {
	case c.stock.ExpandFinal:
		return false
	case c.name == "length":
		return count == 1
	case c.name == "lookup":
		return count == 2 || count == 3
	case c.name == "element":
		return count == 2
	case c.name == "slice":
		return count == 3
	default:
		return count == 2 && c.first != nil && (c.name == "contains" || c.name == "index")
	}
}

func isPresent(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

// shortcut is given a first argument that is known and not null. Where it declines, it may put a
// smaller argument in its place that leads to the same result.
func (c *call) shortcut(ctx *hcl.EvalContext, args []outcome) (cty.Value, bool) {
	switch c.name {
	case "length":
		return length(args[0].value)
	case "element":
		return element(args[0].value, args[1].value)
	case "slice":
		return slice(args[0].value, args[1].value, args[2].value)
	case "lookup":
		return lookup(args)
	}
	return c.search(ctx, args[0].value, args[1].value)
}

func length(collection cty.Value) (cty.Value, bool) {
	collection, marks := collection.Unmark()
	// A set's unknown elements may coincide.
	if !collection.CanIterateElements() || collection.Type().IsSetType() && !collection.IsWhollyKnown() {
		return cty.NilVal, false
	}
	return cty.NumberIntVal(int64(collection.LengthInt())).WithMarks(marks), true
}

// position reads an index that is a whole number, and not negative.
func position(index cty.Value) (int64, bool) {
	index, _ = index.Unmark()
	if index.Type() != cty.Number || !isPresent(index) {
		return 0, false
	}
	i, accuracy := index.AsBigFloat().Int64()
	return i, accuracy == big.Exact && i >= 0
}

func isSequence(v cty.Value) bool { return v.Type().IsListType() || v.Type().IsTupleType() }

func element(list, index cty.Value) (cty.Value, bool) {
	list, marks := list.Unmark()
	i, ok := position(index)
	if !ok || !isSequence(list) || list.LengthInt() == 0 {
		return cty.NilVal, false
	}
	return list.Index(cty.NumberIntVal(i%int64(list.LengthInt()))).WithMarks(marks, index.Marks()), true
}

func slice(list, from, to cty.Value) (cty.Value, bool) {
	list, marks := list.Unmark()
	start, hasStart := position(from)
	end, hasEnd := position(to)
	if !hasStart || !hasEnd || !isSequence(list) || start > end || end > int64(list.LengthInt()) {
		return cty.NilVal, false
	}
	items := make([]cty.Value, end-start)
	for i := range items {
		items[i] = list.Index(cty.NumberIntVal(start + int64(i)))
	}
	var result cty.Value
	switch {
	case list.Type().IsTupleType():
		result = cty.TupleVal(items)
	case len(items) == 0:
		result = cty.ListValEmpty(list.Type().ElementType())
	default:
		result = cty.ListVal(items)
	}
	return result.WithMarks(marks, from.Marks(), to.Marks()), true
}

func lookup(args []outcome) (cty.Value, bool) {
	source, sourceMarks := args[0].value.Unmark()
	key, err := value.Convert(args[1].value, cty.String)
	ty := source.Type()
	if err != nil || !ty.IsMapType() && !ty.IsObjectType() {
		return cty.NilVal, false
	}
	key, keyMarks := key.Unmark()
	hasDefault := len(args) == 3
	switch {
	case !isPresent(key):
	case ty.IsObjectType() && ty.HasAttribute(key.AsString()):
		return source.GetAttr(key.AsString()).WithMarks(sourceMarks, keyMarks), true
	case ty.IsObjectType() && hasDefault:
		return args[2].value.WithMarks(sourceMarks, keyMarks), true
	case ty.IsMapType() && source.HasIndex(key).True():
		if hasDefault {
			if _, err := value.Convert(args[2].value, ty.ElementType()); err != nil {
				return cty.NilVal, false
			}
		}
		return source.Index(key).WithMarks(sourceMarks, keyMarks), true
	}
	// No element matters now.
	args[0].value = cty.EmptyObjectVal.WithMarks(sourceMarks)
	if ty.IsMapType() {
		args[0].value = cty.MapValEmpty(ty.ElementType()).WithMarks(sourceMarks)
	}
	return cty.NilVal, false
}

// stringIndex finds the first place of a string in a sequence of known strings.
type stringIndex struct {
	places map[string]int
	marks  cty.ValueMarks // of the sequence, at any depth
}

func indexStrings(list cty.Value) *stringIndex {
	if ty := list.Type(); !ty.IsListType() && !ty.IsTupleType() && !ty.IsSetType() {
		return nil
	}
	list, marks := list.UnmarkDeep()
	index := &stringIndex{make(map[string]int, list.LengthInt()), marks}
	for i, item := range slices.Backward(list.AsValueSlice()) {
		if item.Type() != cty.String || !isPresent(item) {
			return nil
		}
		index.places[item.AsString()] = i
	}
	return index
}

// search serves contains and index.
func (c *call) search(ctx *hcl.EvalContext, list, sought cty.Value) (cty.Value, bool) {
	sought, marks := sought.Unmark()
	if sought.Type() != cty.String || !isPresent(sought) {
		return cty.NilVal, false
	}
	known, _ := c.first.shared(ctx, "", func(*hcl.EvalContext) outcome { return outcome{strings: indexStrings(list)} })
	if known.strings == nil {
		return cty.NilVal, false
	}
	place, found := known.strings.places[sought.AsString()]
	if c.name == "contains" {
		return cty.BoolVal(found).WithMarks(known.strings.marks, marks), true
	}
	return cty.NumberIntVal(int64(place)).WithMarks(known.strings.marks, marks), found && !list.Type().IsSetType()
}
