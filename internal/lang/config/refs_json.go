package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Without a schema, JSON does not tell a nested block from an object. Both refer to what their strings
// refer to, so the difference matters only for comments and for dynamic blocks, which are known by their shape.

func (m items) json(body hcl.Body, iterators []string) {
	attributes, repeated := body.JustAttributes()
	for name, attribute := range attributes {
		if repeated.HasErrors() { // only block types may repeat, and JustAttributes has dropped the repeats
			content, _, diags := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{jsonHeader(name)}})
			if !diags.HasErrors() && len(content.Blocks) > 1 {
				for _, block := range content.Blocks {
					m.at(generatedType(block)).block(block, iterators)
				}
				continue
			}
		}
		if blocks := jsonDynamicBlocks(name, attribute.Expr); blocks != nil {
			for _, block := range blocks {
				m.at(block.label).jsonDynamic(block, iterators)
			}
			continue
		}
		m.at(name).jsonValue(attribute.Expr, iterators)
	}
}

func jsonHeader(blockType string) hcl.BlockHeaderSchema {
	if blockType == "dynamic" {
		return hcl.BlockHeaderSchema{Type: blockType, LabelNames: []string{"type"}}
	}
	return hcl.BlockHeaderSchema{Type: blockType}
}

func (r *references) jsonValue(e hcl.Expression, iterators []string) {
	elements, notArray := hcl.ExprList(e)
	pairs, notObject := hcl.ExprMap(e)
	if notArray.HasErrors() && notObject.HasErrors() {
		r.expression(e, iterators)
	}
	for _, element := range elements {
		r.jsonValue(element, iterators)
	}
	for _, pair := range pairs {
		name, _ := literal(pair.Key)
		blocks := jsonDynamicBlocks(name, pair.Value)
		for _, block := range blocks {
			r.jsonDynamic(block, iterators)
		}
		if blocks == nil && name != "//" {
			r.expression(pair.Key, iterators)
			r.jsonValue(pair.Value, iterators)
		}
	}
}

type jsonDynamicBlock struct {
	label      string
	properties map[string]hcl.Expression
}

// jsonDynamicBlocks returns the dynamic blocks in a property, or nil if it is something else.
func jsonDynamicBlocks(name string, e hcl.Expression) []jsonDynamicBlock {
	if name != "dynamic" {
		return nil
	}
	var blocks []jsonDynamicBlock
	for _, labelled := range slices.Concat(jsonObjects(e)...) {
		label, _ := literal(labelled.Key)
		for _, body := range jsonObjects(labelled.Value) {
			block := jsonDynamicBlock{label, map[string]hcl.Expression{}}
			for _, pair := range body {
				property, _ := literal(pair.Key)
				block.properties[property] = pair.Value
			}
			if block.properties["for_each"] == nil {
				return nil
			}
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (r *references) jsonDynamic(block jsonDynamicBlock, iterators []string) {
	r.jsonValue(block.properties["for_each"], iterators)
	iterator := block.label
	if e := block.properties["iterator"]; e != nil {
		iterator = hcl.ExprAsKeyword(e)
	}
	for _, name := range []string{"labels", "content"} {
		if e := block.properties[name]; e != nil {
			r.jsonValue(e, append(slices.Clip(iterators), iterator))
		}
	}
}

// jsonObjects returns the properties of an object, or of each object in an array.
func jsonObjects(e hcl.Expression) [][]hcl.KeyValuePair {
	elements, notArray := hcl.ExprList(e)
	if notArray.HasErrors() {
		elements = []hcl.Expression{e}
	}
	var objects [][]hcl.KeyValuePair
	for _, element := range elements {
		if pairs, notObject := hcl.ExprMap(element); !notObject.HasErrors() {
			objects = append(objects, pairs)
		}
	}
	return objects
}

// jsonParts returns the members of a JSON array or object, or a string parsed as a template at the position that HCL gives it.
func jsonParts(e hcl.Expression) []hcl.Expression {
	elements, _ := hcl.ExprList(e)
	pairs, _ := hcl.ExprMap(e)
	for _, pair := range pairs {
		elements = append(elements, pair.Key, pair.Value)
	}
	if len(elements) > 0 {
		return elements
	}
	if text, isString := literal(e); isString {
		template, diags := hclsyntax.ParseTemplate([]byte(text), e.Range().Filename, insideQuotes(e))
		if !diags.HasErrors() {
			return []hcl.Expression{template}
		}
	}
	return nil
}
