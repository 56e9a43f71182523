package jsonview

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

type expression struct {
	Constant   json.RawMessage `json:"constant_value,omitempty"`
	References []string        `json:"references,omitempty"`
}

// expressions holds an *expression for each argument. For a nested block it holds expressions, or a list or map of them.
type expressions map[string]any

func expressionOf(e hcl.Expression) *expression {
	if e == nil {
		return nil
	}
	result := &expression{References: references(e)}
	if v, ok := constantOf(e, cty.DynamicPseudoType); ok {
		result.Constant = Value(v)
	}
	return result
}

func references(e hcl.Expression) (names []string) {
	for _, traversal := range e.Variables() {
		if ref, diags := addr.ParseRef(traversal); !diags.HasErrors() {
			names = append(names, prefixes(ref)...)
		}
	}
	return names
}

// prefixes lists a reference and all that contains it, innermost first.
func prefixes(ref addr.Ref) []string {
	var names []string
	for steps := len(ref.Rest); steps >= 0; steps-- {
		names = append(names, ref.String()+Traversal(ref.Rest[:steps]))
	}
	if ref.Output != "" {
		ref.Output = ""
		return append(names, ref.String())
	}
	if !ref.Key.IsNone() {
		ref.Key = addr.Key{}
		return append(names, ref.String())
	}
	return names
}

func argumentExpressions(arguments hcl.Attributes) expressions {
	all := make(expressions, len(arguments))
	for name, argument := range arguments {
		all[name] = expressionOf(argument.Expr)
	}
	return all
}

func bodyExpressions(body hcl.Body, block *schema.Block) expressions {
	content := block.StaticContent(body)
	all := argumentExpressions(content.Attributes)
	for name, blocks := range content.Blocks.ByType() {
		if attribute := block.Attributes[name]; attribute != nil {
			all[name] = blocksExpression(blocks, attribute)
			continue
		}
		nested := block.Blocks[name]
		list, labelled := make([]expressions, len(blocks)), map[string]expressions{}
		for i, b := range blocks {
			list[i] = bodyExpressions(b.Body, nested.Block)
			if len(b.Labels) > 0 {
				labelled[b.Labels[0]] = list[i]
			}
		}
		switch nested.Nesting {
		case schema.NestingList, schema.NestingSet:
			all[name] = list
		case schema.NestingMap:
			all[name] = labelled
		default:
			all[name] = list[0]
		}
	}
	return all
}

// blocksExpression describes an attribute that is written as blocks. The format has it as one expression,
// with the references of the blocks' own arguments, but not of the blocks within them.
func blocksExpression(blocks hcl.Blocks, attribute *schema.Attribute) *expression {
	result, inner := &expression{}, attribute.Objects().Block
	for _, b := range blocks {
		arguments := inner.StaticContent(b.Body).Attributes
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			result.References = append(result.References, references(arguments[name].Expr)...)
		}
	}
	if v, ok := constantBlocks(blocks, attribute); ok {
		result.Constant = Value(v)
	}
	return result
}

// constantBlocks returns the objects of an attribute that is written as blocks, in their order, unless they need a scope.
func constantBlocks(blocks hcl.Blocks, attribute *schema.Attribute) (cty.Value, bool) {
	inner, objects := attribute.Objects().Block, make([]cty.Value, len(blocks))
	for i, b := range blocks {
		content, members := inner.StaticContent(b.Body), map[string]cty.Value{}
		for name, member := range inner.Attributes {
			v, ok := cty.NullVal(member.Type), true
			if argument := content.Attributes[name]; argument != nil {
				v, ok = constantOf(argument.Expr, member.Type)
			} else if within := content.Blocks.OfType(name); len(within) > 0 {
				v, ok = constantBlocks(within, member)
			}
			if !ok {
				return cty.NilVal, false
			}
			members[name] = v
		}
		objects[i] = cty.ObjectVal(members)
	}
	return cty.TupleVal(objects), true
}

func constantOf(e hcl.Expression, ty cty.Type) (cty.Value, bool) {
	v, diags := e.Value(nil)
	if diags.HasErrors() || !v.IsWhollyKnown() {
		return cty.NilVal, false
	}
	v, err := value.Convert(v, ty)
	return v, err == nil
}
