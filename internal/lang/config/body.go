package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"loam/internal/diag"
)

// split is PartialContent, except that a native rest really lacks what was taken, where HCL only hides it.
func split(body hcl.Body, schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, diag.List) {
	content, rest, diags := body.PartialContent(schema)
	if native, ok := rest.(*hclsyntax.Body); ok {
		if len(content.Attributes) > 0 {
			native.Attributes = maps.Clone(native.Attributes)
			maps.DeleteFunc(native.Attributes, func(name string, _ *hclsyntax.Attribute) bool { return content.Attributes[name] != nil })
		}
		native.Blocks = slices.DeleteFunc(slices.Clone(native.Blocks), func(block *hclsyntax.Block) bool {
			return slices.ContainsFunc(schema.Blocks, func(header hcl.BlockHeaderSchema) bool { return header.Type == block.Type })
		})
	}
	return content, rest, diags
}

func without(body hcl.Body, argument string) hcl.Body {
	_, rest, _ := split(body, bodySchema(argument))
	return rest
}

// peek returns an argument's expression, or nil. It leaves errors to whoever decodes the body.
func peek(body hcl.Body, argument string) hcl.Expression {
	content, _, _ := body.PartialContent(bodySchema(argument))
	return expression(content, argument)
}

// joinedBody is a body together with its `_` block. It keeps the parts, which HCL's merged body hides.
type joinedBody struct {
	hcl.Body
	parts []hcl.Body
}

func join(parts ...hcl.Body) hcl.Body { return joinedBody{hcl.MergeBodies(parts), parts} }

// overriddenBody is a body under an override file's. An argument replaces the one of its name, and
// nested blocks replace all of their type, be they static or dynamic.
type overriddenBody struct {
	base, override hcl.Body
	topLevel       bool // lifecycle and `_` blocks then merge argument by argument
}

func (b overriddenBody) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	base, diags := b.base.Content(optional(schema))
	override, more := b.override.Content(optional(schema))
	content, missing := b.merge(base, override, schema)
	return content, slices.Concat(diags, more, missing)
}

func (b overriddenBody) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	base, baseRest, diags := split(b.base, optional(schema))
	override, overrideRest, more := split(b.override, optional(schema))
	content, missing := b.merge(base, override, schema)
	return content, overriddenBody{base: baseRest, override: overrideRest}, slices.Concat(diags, more, missing)
}

func (b overriddenBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	base, diags := b.base.JustAttributes()
	override, more := b.override.JustAttributes()
	all := hcl.Attributes{}
	maps.Copy(all, base)
	maps.Copy(all, override)
	return all, append(diags, more...)
}

func (b overriddenBody) MissingItemRange() hcl.Range { return b.base.MissingItemRange() }

func (b overriddenBody) merge(base, override *hcl.BodyContent, schema *hcl.BodySchema) (*hcl.BodyContent, diag.List) {
	content := &hcl.BodyContent{Attributes: hcl.Attributes{}, MissingItemRange: b.MissingItemRange()}
	maps.Copy(content.Attributes, base.Attributes)
	maps.Copy(content.Attributes, override.Attributes)

	overrides, replaced := slices.Clone(override.Blocks), map[string]int{}
	for i, block := range overrides {
		replaced[generatedType(block)] = i
		if b.topLevel && block.Type == "lifecycle" {
			overrides[i] = withBody(block, without(block.Body, "replace_triggered_by")) // Terraform ignores it there
		}
	}
	for _, block := range base.Blocks {
		i, found := replaced[generatedType(block)]
		switch {
		case !found:
			content.Blocks = append(content.Blocks, block)
		case b.topLevel && block.Type == "lifecycle":
			overrides[i] = withBody(block, overrideLifecycle(block.Body, overrides[i].Body))
		case b.topLevel && block.Type == "_":
			overrides[i] = withBody(block, overriddenBody{base: block.Body, override: overrides[i].Body})
		}
	}
	content.Blocks = append(content.Blocks, overrides...)

	var diags diag.List
	for _, attribute := range schema.Attributes {
		if attribute.Required && content.Attributes[attribute.Name] == nil {
			diags = append(diags, missingArgument(b.MissingItemRange(), attribute.Name)...)
		}
	}
	return content, diags
}

func missingArgument(place hcl.Range, name string) diag.List {
	return diag.ErrorAt(place, "Missing required argument", "This block needs the argument %q. Set it.", name)
}

func withBody(block *hcl.Block, body hcl.Body) *hcl.Block {
	changed := *block
	changed.Body = body
	return &changed
}

// generatedType is a block's type or, for a dynamic block, the type of those that it generates.
func generatedType(block *hcl.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}

func optional(schema *hcl.BodySchema) *hcl.BodySchema {
	relaxed := &hcl.BodySchema{Attributes: slices.Clone(schema.Attributes), Blocks: schema.Blocks}
	for i := range relaxed.Attributes {
		relaxed.Attributes[i].Required = false
	}
	return relaxed
}
