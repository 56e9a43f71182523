package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
)

const dynamicBlock = "dynamic"

// Prepare matches a body with the schema once, so that each instance only evaluates expressions.
// Mistakes in the body are reported by Value. optimize may be nil.
func (b *Block) Prepare(body hcl.Body, optimize func(hcl.Expression) hcl.Expression) *Decoder {
	return preparer{optimize: optimize, legacy: b.fitsLegacySDK()}.body(b, body)
}

type preparer struct {
	optimize func(hcl.Expression) hcl.Expression
	legacy   bool
}

// fitsLegacySDK reports whether the legacy SDK could have declared the block. In such a block
// the reference tools mark only the arguments of a dynamic block with a sensitive for_each.
func (b *Block) fitsLegacySDK() bool {
	return !slices.ContainsFunc(b.Children(), func(child Child) bool {
		return child.Attribute != nil || child.Nesting == NestingMap || child.Nesting == NestingGroup || !child.Block.fitsLegacySDK()
	})
}

func (p preparer) body(b *Block, body hcl.Body) *Decoder {
	d := &Decoder{absent: b.facts().absent}
	if body == nil {
		body = hcl.EmptyBody()
	}
	nested := attributesAsBlocks(b, body)
	for name, block := range b.Blocks {
		nested[name] = block
	}
	content, diags := body.Content(bodySchema(b, nested))
	d.diags, d.missing = diags, body.MissingItemRange()
	for _, name := range b.AttributeNames() {
		if written := content.Attributes[name]; written != nil {
			d.arguments = append(d.arguments, p.argument(b.Attributes[name], written))
		}
	}
	for _, block := range content.Blocks {
		name := block.Type
		if name == dynamicBlock {
			name = block.Labels[0]
		}
		if nested[name] == nil {
			d.diags = append(d.diags, diag.ErrorAt(block.LabelRanges[0], "Unsupported block type",
				"The schema has no %q block in this place.", name)...)
			continue
		}
		g := d.group(name, nested[name], b.Attributes[name])
		g.marksBlocks = !p.legacy
		if block.Type != dynamicBlock {
			g.sources = append(g.sources, source{header: block, content: p.body(g.Block, block.Body)})
		} else if s, diags := p.dynamic(g.Nested, block); diags.HasErrors() {
			d.diags = append(d.diags, diags...)
		} else {
			g.sources = append(g.sources, s)
		}
	}
	for _, child := range b.Children() {
		if child.Attribute == nil && child.MinItems > 0 {
			d.group(child.Name, child.Nested, nil)
		}
	}
	d.fold()
	return d
}

func (d *Decoder) group(name string, nested *Nested, attribute *Attribute) *group {
	for _, g := range d.groups {
		if g.Name == name {
			return g
		}
	}
	g := &group{Child: Child{name, nested, attribute}}
	d.groups = append(d.groups, g)
	return g
}

// fold evaluates a body that depends on nothing.
func (d *Decoder) fold() {
	for _, a := range d.arguments {
		if a.constant == cty.NilVal {
			return
		}
	}
	for _, g := range d.groups {
		if slices.ContainsFunc(g.sources, func(s source) bool { return s.forEach != nil || s.content.constant == cty.NilVal }) {
			return
		}
	}
	if v, diags := d.Value(nil); len(diags) == 0 {
		d.constant = v
	}
}

func bodySchema(b *Block, nested map[string]*Nested) *hcl.BodySchema {
	s := &hcl.BodySchema{Attributes: make([]hcl.AttributeSchema, 0, len(b.Attributes))}
	addBlock := func(name string) {
		header := hcl.BlockHeaderSchema{Type: name}
		if nested[name].Nesting == NestingMap {
			header.LabelNames = []string{"key"}
		}
		s.Blocks = append(s.Blocks, header)
	}
	for _, name := range b.AttributeNames() {
		if nested[name] != nil {
			addBlock(name)
		} else {
			s.Attributes = append(s.Attributes, hcl.AttributeSchema{Name: name, Required: b.Attributes[name].Required})
		}
	}
	for _, child := range b.Children() {
		if child.Attribute == nil {
			addBlock(child.Name)
		}
	}
	s.Blocks = append(s.Blocks, dynamicHeader())
	return s
}

func dynamicHeader() hcl.BlockHeaderSchema {
	return hcl.BlockHeaderSchema{Type: dynamicBlock, LabelNames: []string{"type"}}
}

// attributesAsBlocks describes those lists and sets of objects that the body writes as blocks, as the legacy SDK allows.
func attributesAsBlocks(b *Block, body hcl.Body) map[string]*Nested {
	found := map[string]*Nested{}
	var asArguments, asBlocks hcl.BodySchema
	for _, name := range b.AttributeNames() {
		if b.Attributes[name].asBlocks() {
			asArguments.Attributes = append(asArguments.Attributes, hcl.AttributeSchema{Name: name})
			asBlocks.Blocks = append(asBlocks.Blocks, hcl.BlockHeaderSchema{Type: name})
		}
	}
	if len(asBlocks.Blocks) == 0 {
		return found
	}
	// JSON cannot tell a block from an argument, and there the argument is meant.
	arguments, _, _ := body.PartialContent(&asArguments)
	asBlocks.Blocks = append(asBlocks.Blocks, dynamicHeader())
	blocks, _, _ := body.PartialContent(&asBlocks)
	for _, block := range blocks.Blocks {
		name := block.Type
		if name == dynamicBlock {
			name = block.Labels[0]
		}
		a := b.Attributes[name]
		if a != nil && a.asBlocks() && arguments.Attributes[name] == nil && found[name] == nil {
			found[name] = a.Objects()
		}
	}
	return found
}

// asBlocks reports whether the attribute may also be written as blocks.
func (a *Attribute) asBlocks() bool {
	return a.Nested == nil && (a.Type.IsListType() || a.Type.IsSetType()) && a.Type.ElementType().IsObjectType()
}

// Objects describes the objects of a nested attribute, or of one that may be written as blocks. It is nil for any other.
func (a *Attribute) Objects() *Nested {
	if !a.asBlocks() {
		return a.Nested
	}
	ty := a.Type
	n := &Nested{Nesting: NestingList, Block: &Block{Attributes: map[string]*Attribute{}}}
	if ty.IsSetType() {
		n.Nesting = NestingSet
	}
	for name, attributeType := range ty.ElementType().AttributeTypes() {
		n.Block.Attributes[name] = &Attribute{Type: attributeType, Optional: true}
	}
	return n
}

func (p preparer) argument(attribute *Attribute, written *hcl.Attribute) argument {
	a := argument{written: written, expr: written.Expr, ty: attribute.inputType()}
	a.readOnly = attribute.ReadOnly()
	if isConstant(written.Expr) {
		if v, diags := a.value(nil, iteration{}); len(diags) == 0 {
			a.constant = v
			return a
		}
	}
	a.expr = p.expression(written.Expr)
	return a
}

func isConstant(e hcl.Expression) bool {
	native, constant := e.(hclsyntax.Expression)
	if constant {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if _, isCall := node.(*hclsyntax.FunctionCallExpr); isCall {
				constant = false
			}
			return nil
		})
	}
	return constant && len(e.Variables()) == 0
}

func (p preparer) expression(e hcl.Expression) hcl.Expression {
	if p.optimize == nil {
		return e
	}
	return p.optimize(e)
}
