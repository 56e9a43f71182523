package schema

import "github.com/hashicorp/hcl/v2"

// StaticContent returns a body's arguments and blocks as they are written, without the dynamic blocks.
func (b *Block) StaticContent(body hcl.Body) *hcl.BodyContent {
	var wanted hcl.BodySchema
	for name, attribute := range b.Attributes {
		wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
		if attribute.Nested == nil && attribute.Objects() != nil {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: name})
		}
	}
	for name, nested := range b.Blocks {
		header := hcl.BlockHeaderSchema{Type: name}
		if nested.Nesting == NestingMap {
			header.LabelNames = []string{"key"}
		}
		wanted.Blocks = append(wanted.Blocks, header)
	}
	content, _, _ := body.PartialContent(&wanted)
	return content
}
