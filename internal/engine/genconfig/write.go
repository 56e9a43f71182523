package genconfig

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/provider/schema"
)

// writer spells out a configuration, leaving the layout to hclwrite.Format.
type writer struct {
	bytes.Buffer
	withheld map[string]bool // the arguments that are null because they are secret
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.Buffer, format, args...) }

func (w *writer) body(b *schema.Block, at names, v cty.Value) {
	for _, name := range b.AttributeNames() {
		w.argument(argument{b.Attributes[name], at.child(name), v.GetAttr(name)})
	}
	for _, child := range b.Children() {
		if child.Attribute != nil {
			continue
		}
		for path, object := range child.Objects(nil, v.GetAttr(child.Name)) {
			if object.IsNull() {
				continue
			}
			w.printf("%s ", child.Name)
			if child.Nesting == schema.NestingMap {
				w.printf("%s ", quoteKey(path))
			}
			w.printf("{\n")
			w.body(child.Block, at.child(child.Name), object)
			w.printf("}\n")
		}
	}
}

func quoteKey(path cty.Path) []byte {
	if step, ok := path[0].(cty.IndexStep); ok {
		return hclwrite.TokensForValue(step.Key).Bytes()
	}
	return hclwrite.TokensForValue(cty.StringVal(namesOf(path)[0])).Bytes()
}

func (w *writer) argument(a argument) {
	name, unset := a.path[len(a.path)-1], a.value.IsNull()
	switch {
	case unset && (a.Computed || a.Deprecated && !a.Required):
	case unset && w.withheld[a.name()]:
		w.printf("%s = null # sensitive\n", name)
	case unset || a.Nested == nil:
		w.printf("%s = %s\n", name, literal(a.value))
	default:
		w.printf("%s = ", name)
		w.nested(a)
		w.printf("\n")
	}
}

func (w *writer) nested(a argument) {
	opening, separator, closing := "[\n", ",\n", "]"
	if a.Nested.IsSingle() {
		opening, separator, closing = "", "", ""
	} else if a.value.LengthInt() == 0 {
		w.printf("%s", literal(a.value))
		return
	} else if a.Nested.Nesting == schema.NestingMap {
		opening, separator, closing = "{\n", "\n", "}"
	}
	w.printf("%s", opening)
	for path, object := range a.Nested.Objects(nil, a.value) {
		if a.Nested.Nesting == schema.NestingMap {
			w.printf("%s = ", quoteKey(path))
		}
		if object.IsNull() {
			w.printf("null")
		} else {
			w.printf("{\n")
			w.body(a.Nested.Block, a.path, object)
			w.printf("}")
		}
		w.printf("%s", separator)
	}
	w.printf("%s", closing)
}

// literal writes a JSON document as a call of jsonencode, where that gives back the very same text.
func literal(v cty.Value) []byte {
	if document, encoded, ok := parseJSON(v); ok && encoded.RawEquals(v) {
		return hclwrite.TokensForFunctionCall("jsonencode", tokens(document)).Bytes()
	}
	return tokens(v).Bytes()
}

// tokens quotes the key for, which hclwrite leaves bare although it would start a for expression.
func tokens(v cty.Value) hclwrite.Tokens {
	all := hclwrite.TokensForValue(v)
	for _, token := range all {
		if token.Type == hclsyntax.TokenIdent && string(token.Bytes) == "for" {
			token.Bytes = []byte(`"for"`)
		}
	}
	return all
}
