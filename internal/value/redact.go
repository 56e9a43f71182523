package value

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// minSecret is the length below which a secret is looked for only in quotes, since it could be any word.
const minSecret = 6

// Marked returns the outermost parts of v that carry any mark.
func Marked(v cty.Value) []cty.Value {
	var parts []cty.Value
	_ = cty.Walk(v, func(_ cty.Path, part cty.Value) (bool, error) {
		if part.IsMarked() {
			parts = append(parts, part)
		}
		return !part.IsMarked(), nil
	})
	return parts
}

// Strings returns the known strings in the values, at any depth, but for empty ones.
func Strings(values []cty.Value) (texts []string) {
	for _, v := range values {
		plain, _ := v.UnmarkDeep()
		for _, part := range cty.DeepValues(plain) {
			if part.Type() == cty.String && part.IsKnown() && !part.IsNull() && part.AsString() != "" {
				texts = append(texts, part.AsString())
			}
		}
	}
	return texts
}

// Redactor takes the strings in the secrets out of a text, such as a provider's message that quotes its input.
func Redactor(secrets []cty.Value) *strings.Replacer {
	var texts []string
	for _, text := range Strings(secrets) {
		texts = append(texts, strconv.Quote(text))
		if len(text) >= minSecret {
			texts = append(texts, text)
		}
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, text := range texts {
		pairs = append(pairs, text, "(sensitive value)")
	}
	return strings.NewReplacer(pairs...)
}

// Blank returns a null in place of a secret. It keeps only a primitive type, since the names of attributes may be secret too.
func Blank(secret cty.Value) cty.Value {
	if secret.Type().IsPrimitiveType() {
		return cty.NullVal(secret.Type())
	}
	return cty.NullVal(cty.DynamicPseudoType)
}
