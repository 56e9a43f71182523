package schema

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

// Coerce turns an object or map into a value of the block, as if it had been written as a body:
// what it leaves out is null or empty. It keeps marks. An error is a cty.PathError.
func (b *Block) Coerce(v cty.Value) (cty.Value, error) { return b.coerce(nil, v) }

func (b *Block) coerce(at cty.Path, v cty.Value) (cty.Value, error) {
	failed := cty.UnknownVal(b.Type())
	v, marks := v.Unmark()
	switch {
	case v.IsNull():
		return cty.NullVal(b.Type()).WithMarks(marks), nil
	case !v.IsKnown():
		return failed.WithMarks(marks), nil
	case !v.Type().IsObjectType() && !v.Type().IsMapType():
		return failed, at.NewErrorf("an object is required")
	}
	given, attributes := v.AsValueMap(), maps.Clone(b.facts().absent)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var err error
		if attribute := b.Attributes[name]; attribute != nil {
			attributes[name], err = value.Convert(given[name], attribute.inputType())
			if err != nil {
				err = at.GetAttr(name).NewError(err)
			}
		} else if nested := b.Blocks[name]; nested != nil {
			attributes[name], err = nested.coerce(at.GetAttr(name), given[name])
		} else {
			err = at.NewErrorf("unexpected attribute %q", name)
		}
		if err != nil {
			return failed, err
		}
	}
	for _, name := range b.AttributeNames() {
		if _, set := given[name]; !set && b.Attributes[name].Required {
			return failed, at.NewErrorf("attribute %q is required", name)
		}
	}
	return cty.ObjectVal(attributes).WithMarks(marks), nil
}

func (n *Nested) coerce(at cty.Path, v cty.Value) (cty.Value, error) {
	if n.IsSingle() {
		return n.Block.coerce(at, v)
	}
	v, marks := v.Unmark()
	keyed := v.Type().IsObjectType() || v.Type().IsMapType()
	switch {
	case v.IsNull():
		return cty.NullVal(n.BlockType()).WithMarks(marks), nil
	case !v.IsKnown():
		return cty.UnknownVal(n.BlockType()).WithMarks(marks), nil
	case n.Nesting == NestingMap && !keyed:
		return cty.NilVal, at.NewErrorf("a map of objects is required")
	case n.Nesting != NestingMap && (keyed || !v.CanIterateElements()):
		return cty.NilVal, at.NewErrorf("a list of objects is required")
	}
	var items []item
	for key, element := range v.Elements() {
		object, err := n.Block.coerce(at.Index(key), element)
		if err != nil {
			return cty.NilVal, err
		}
		next := item{value: object}
		if keyed {
			next.label = key.AsString()
		}
		items = append(items, next)
	}
	collected, ok := n.join(items)
	if !ok {
		return cty.NilVal, at.NewErrorf("the elements have no type in common")
	}
	return collected.WithMarks(marks), nil
}

// inputType is the type that an argument is converted to. Nested attributes may be left out unless required.
func (a *Attribute) inputType() cty.Type {
	if a.Nested == nil {
		return a.Type
	}
	types := map[string]cty.Type{}
	var optional []string
	for name, attribute := range a.Nested.Block.Attributes {
		types[name] = attribute.inputType()
		if !attribute.Required {
			optional = append(optional, name)
		}
	}
	return a.Nested.collect(cty.ObjectWithOptionalAttrs(types, optional))
}
