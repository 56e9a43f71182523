package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/lang/nesting"
)

// reporter collects diagnostics, so that work can go on after an error and report the next one too.
type reporter struct{ diags diag.List }

// ok keeps the diagnostics, and reports whether they were free of errors.
func (r *reporter) ok(diags diag.List) bool {
	r.diags = append(r.diags, diags...)
	return !diags.HasErrors()
}

func (r *reporter) errorf(place hcl.Range, summary, detail string, args ...any) {
	r.ok(diag.ErrorAt(place, summary, detail, args...))
}

func (r *reporter) warnf(place hcl.Range, summary, detail string, args ...any) {
	r.ok(diag.WarnAt(place, summary, detail, args...))
}

// decoder fills one module from its blocks.
type decoder struct {
	reporter
	module   *Module
	imported map[string]hcl.Range // the import blocks whose address is constant
}

// bodySchema lists a body's arguments, "name!" being required, and its blocks, each followed by its labels' names.
func bodySchema(arguments string, blocks ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for argument := range strings.FieldsSeq(arguments) {
		name, required := strings.CutSuffix(argument, "!")
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name, Required: required})
	}
	for _, block := range blocks {
		words := strings.Fields(block)
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: words[0], LabelNames: words[1:]})
	}
	return schema
}

// content decodes a body that holds nothing but what the schema lists.
func (d *decoder) content(body hcl.Body, schema *hcl.BodySchema) *hcl.BodyContent {
	content, diags := body.Content(schema)
	d.ok(diags)
	return content
}

// meta takes the language's own arguments from a body, and returns the rest joined with its `_` block.
func (d *decoder) meta(body hcl.Body, schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body) {
	content, rest, diags := split(body, schema)
	d.ok(diags)
	if escaped := d.single(content, "_", "Duplicate escaping block"); escaped != nil {
		rest = join(rest, escaped.Body)
	}
	return content, rest
}

// single returns the block of a type that may appear once, or nil.
func (d *decoder) single(content *hcl.BodyContent, blockType, duplicate string) *hcl.Block {
	var first *hcl.Block
	for _, block := range content.Blocks {
		if block.Type != blockType {
			continue
		}
		if first != nil {
			d.errorf(block.DefRange, duplicate, "This is a second %q block, after the one at %s. Merge the two.", blockType, first.DefRange)
		}
		first = cmp.Or(first, block)
	}
	return first
}

// reserved refuses the block types that the language keeps for itself.
func (d *decoder) reserved(content *hcl.BodyContent, within string, blockTypes ...string) {
	for _, block := range content.Blocks {
		if slices.Contains(blockTypes, block.Type) {
			d.errorf(block.TypeRange, "Reserved name in "+within+" block",
				"The language reserves the block type %q here. Remove it or, if a provider defines it, move it into a block of type \"_\".",
				block.Type)
		}
	}
}

func (d *decoder) duplicate(place, first hcl.Range, summary, what string) {
	d.errorf(place, summary, "%s was already declared at %s. Rename or remove one of the two.", what, first)
}

// name checks that a block's label is an identifier.
func (d *decoder) name(block *hcl.Block, label int, summary string) string {
	if !isIdentifier(block.Labels[label]) {
		d.errorf(block.LabelRanges[label], summary, identifierRule)
	}
	return block.Labels[label]
}

const identifierRule = "A name is made of letters, digits, _ and -, and its first character is a letter or _."

// isIdentifier spares plain names the cost of HCL's lexer.
func isIdentifier(name string) bool {
	plain := name != "" && name[0] > '9' && !strings.ContainsFunc(name, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '_'
	})
	return plain || hclsyntax.ValidIdentifier(name)
}

// constant stores an argument that must be a literal, if it is present.
func constant[T string | bool](d *decoder, content *hcl.BodyContent, name string, into *T) {
	if attribute := content.Attributes[name]; attribute != nil {
		d.ok(gohcl.DecodeExpression(attribute.Expr, nil, into))
	}
}

// expression returns an argument's expression, or nil.
func expression(content *hcl.BodyContent, name string) hcl.Expression {
	if attribute := content.Attributes[name]; attribute != nil {
		return attribute.Expr
	}
	return nil
}

// list returns the elements of an argument that must be written as a list, if it is present.
func (d *decoder) list(content *hcl.BodyContent, name string) []hcl.Expression {
	attribute := content.Attributes[name]
	if attribute == nil {
		return nil
	}
	elements, diags := hcl.ExprList(attribute.Expr)
	d.ok(diags)
	return elements
}

// literal returns the text of a string without interpolations. In JSON every string counts.
func literal(e hcl.Expression) (string, bool) {
	if template, ok := e.(*hclsyntax.TemplateExpr); isNative(e) && (!ok || !template.IsStringLiteral()) {
		return "", false
	}
	v, diags := e.Value(nil)
	if diags.HasErrors() || v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return "", false
	}
	return v.AsString(), true
}

func isNative(e hcl.Expression) bool {
	_, native := e.(hclsyntax.Expression)
	return native
}

// insideQuotes returns where the text of a string starts.
func insideQuotes(e hcl.Expression) hcl.Pos {
	start := e.Range().Start
	return hcl.Pos{Line: start.Line, Column: start.Column + 1, Byte: start.Byte + 1}
}

// native parses a JSON string that holds an expression without "${ }". It returns nil after an error.
func (d *decoder) native(e hcl.Expression) hcl.Expression {
	text, isString := literal(e)
	if isNative(e) || !isString {
		return e
	}
	if faults := nesting.Expression([]byte(text), ""); faults.HasErrors() {
		quote := hcl.Range{Filename: e.Range().Filename, Start: e.Range().Start, End: insideQuotes(e)} // the rest is too long to show
		d.errorf(quote, faults[0].Summary, "%s", faults[0].Detail)
		return nil
	}
	parsed, diags := hclsyntax.ParseExpression([]byte(text), e.Range().Filename, insideQuotes(e))
	if !d.ok(diags) {
		return nil
	}
	return parsed
}

// unquoted accepts, with a warning, a reference or keyword in the quotes that Terraform 0.11 needed.
func (d *decoder) unquoted(e hcl.Expression, what string) hcl.Expression {
	text, isString := literal(e)
	if !isNative(e) || !isString {
		return e
	}
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), e.Range().Filename, insideQuotes(e))
	if diags.HasErrors() {
		return e
	}
	d.warnf(e.Range(), "Quoted "+what+" are deprecated", "Only Terraform 0.11 and earlier needed quotes here. Remove them.")
	return &hclsyntax.ScopeTraversalExpr{Traversal: traversal, SrcRange: e.Range()}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
