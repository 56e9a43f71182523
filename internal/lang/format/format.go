// Package format rewrites source files in the canonical style.
package format

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"loam/internal/diag"
	"loam/internal/lang/nesting"
)

// Source returns UTF-8 text in the native syntax, formatted. Text with syntax errors is refused.
//
// Beyond HCL's own layout it quotes labels, unwraps "${...}" and modernises variables' types.
func Source(text []byte, filename string) ([]byte, diag.List) {
	if diags := nesting.Config(text, filename); diags.HasErrors() {
		return nil, diags
	}
	parsed, diags := hclsyntax.ParseConfig(text, filename, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	file, diags := hclwrite.ParseConfig(text, filename, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	rewrite(file.Body(), parsed.Body.(*hclsyntax.Body), inFile)
	formatted := file.Bytes()
	if bytes.Equal(formatted, text) {
		return text, nil
	}
	if _, broken := hclsyntax.ParseConfig(formatted, filename, hcl.InitialPos); broken.HasErrors() {
		return hclwrite.Format(text), nil // a comment or heredoc was unwrapped where its line cannot end
	}
	return formatted, nil
}

// place is where a body stands, as far as that matters to the style.
type place uint8

const (
	inFile place = iota
	inVariable
	elsewhere
)

// rewrite takes the labels from the parsed body, since hclwrite loses those that it cannot read in one token.
func rewrite(body *hclwrite.Body, parsed *hclsyntax.Body, at place) {
	for name, attribute := range body.Attributes() {
		change := unwrap
		if at == inVariable && name == "type" {
			change = modernType
		}
		// Setting an attribute searches the body, so only those that change are set.
		if changed := change(attribute.Expr().BuildTokens(nil)); changed != nil {
			body.SetAttributeRaw(name, changed)
		}
	}
	for i, block := range body.Blocks() {
		block.SetLabels(parsed.Blocks[i].Labels)
		inner := elsewhere
		if at == inFile && block.Type() == "variable" {
			inner = inVariable
		}
		rewrite(block.Body(), parsed.Blocks[i].Body, inner)
	}
}

// modernType returns today's spelling of a type from before Terraform 0.12, or nil.
func modernType(tokens hclwrite.Tokens) hclwrite.Tokens {
	var written []byte
	for _, token := range tokens {
		written = append(written, token.Bytes...)
	}
	collection := func(kind, element string) hclwrite.Tokens {
		return hclwrite.TokensForFunctionCall(kind, hclwrite.TokensForIdentifier(element))
	}
	switch string(written) {
	case "list", "map", "set":
		return collection(string(written), "any")
	case `"list"`, `"map"`:
		return collection(string(tokens[1].Bytes), "string")
	case `"string"`:
		return hclwrite.TokensForIdentifier("string")
	default:
		return nil
	}
}

// unwrap returns the expression in a string that is nothing but one interpolation, or nil.
func unwrap(tokens hclwrite.Tokens) hclwrite.Tokens {
	if !enclosed(tokens, hclsyntax.TokenOQuote, hclsyntax.TokenCQuote) {
		return nil
	}
	tokens = tokens[1 : len(tokens)-1]
	if !enclosed(tokens, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateSeqEnd) {
		return nil
	}
	tokens = tokens[1 : len(tokens)-1]
	if hasOwnSequence(tokens) {
		return nil
	}
	for isNewline(tokens[0]) {
		tokens = tokens[1:]
	}
	for isNewline(tokens[len(tokens)-1]) {
		tokens = tokens[:len(tokens)-1]
	}
	// Line breaks meant nothing inside the interpolation. Parentheses keep it so.
	parenthesised := slices.Concat(
		hclwrite.Tokens{{Type: hclsyntax.TokenOParen, Bytes: []byte("(")}}, tokens,
		hclwrite.Tokens{{Type: hclsyntax.TokenCParen, Bytes: []byte(")")}})
	candidates := []hclwrite.Tokens{tokens, parenthesised}
	if slices.ContainsFunc(tokens, isNewline) && !enclosed(tokens, hclsyntax.TokenOParen, hclsyntax.TokenCParen) {
		candidates = candidates[1:]
	}
	for _, candidate := range candidates {
		if standsAlone(candidate) {
			return candidate
		}
	}
	return nil
}

// hasOwnSequence reports whether an interpolation starts or ends outside the nested strings, as in a}-${b.
func hasOwnSequence(tokens hclwrite.Tokens) bool {
	strings := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOQuote:
			strings++
		case hclsyntax.TokenCQuote:
			strings--
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateSeqEnd:
			if strings == 0 {
				return true
			}
		}
	}
	return false
}

// standsAlone reports whether the tokens are a whole argument's value.
func standsAlone(tokens hclwrite.Tokens) bool {
	_, diags := hclsyntax.ParseConfig(slices.Concat([]byte("a = "), tokens.Bytes(), []byte("\n")), "", hcl.InitialPos)
	return !diags.HasErrors()
}

func enclosed(tokens hclwrite.Tokens, first, last hclsyntax.TokenType) bool {
	return len(tokens) > 2 && tokens[0].Type == first && tokens[len(tokens)-1].Type == last
}

func isNewline(token *hclwrite.Token) bool { return token.Type == hclsyntax.TokenNewline }
