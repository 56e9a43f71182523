package funcs

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// startsWithFunc can answer for an unknown string whose beginning is known.
func startsWithFunc() function.Function {
	in := params{{Name: "str", Type: cty.String, AllowUnknown: true}, param("prefix", cty.String)}
	return function.New(fixed("Tells whether a string begins with a prefix.", cty.Bool, in, func(args []cty.Value) (cty.Value, error) {
		prefix := args[1].AsString()
		if args[0].IsKnown() {
			return cty.BoolVal(strings.HasPrefix(args[0].AsString(), prefix)), nil
		}
		if known := args[0].Range().StringPrefix(); len(known) >= len(prefix) {
			return cty.BoolVal(strings.HasPrefix(known, prefix)), nil
		}
		return cty.UnknownVal(cty.Bool), nil
	}))
}

func endsWithFunc() function.Function {
	return function.New(stringTest("Tells whether a string ends with a suffix.", "suffix", strings.HasSuffix))
}

func strContainsFunc() function.Function {
	spec := stringTest("Tells whether a string holds another.", "substr", strings.Contains)
	spec.RefineResult = nil // as in the reference tools
	return function.New(spec)
}

func stringTest(description, second string, test func(a, b string) bool) *function.Spec {
	in := params{param("str", cty.String), param(second, cty.String)}
	return fixed(description, cty.Bool, in, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

func replaceFunc() function.Function {
	const description = "Replaces each match of a substring, or of a regular expression between slashes."
	in := params{param("str", cty.String), param("substr", cty.String), param("replace", cty.String)}
	return function.New(fixed(description, cty.String, in, func(args []cty.Value) (cty.Value, error) {
		sought := args[1].AsString()
		if pattern, ok := betweenSlashes(sought); ok {
			return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
		}
		return cty.StringVal(strings.ReplaceAll(args[0].AsString(), sought, args[2].AsString())), nil
	}))
}

func betweenSlashes(text string) (pattern string, ok bool) {
	if last := len(text) - 1; last > 0 && text[0] == '/' && text[last] == '/' {
		return text[1:last], true
	}
	return "", false
}
