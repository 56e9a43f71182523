package funcs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/value"
)

// limitIn finds a failure that is only Loam's. The references would have a value there, so to pass over it would change the result.
func limitIn(diags hcl.Diagnostics) error {
	for _, d := range diags {
		if limit := value.LimitIn(d.Detail); limit != nil {
			return limit
		}
	}
	return nil
}

func canFunc() function.Function {
	return function.New(&function.Spec{
		Description: "Tells whether an expression evaluates without errors.",
		Params:      params{param("expression", customdecode.ExpressionClosureType)},
		Type:        function.StaticReturnType(cty.Bool),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			v, diags := customdecode.ExpressionClosureFromVal(args[0]).Value()
			switch {
			case diags.HasErrors():
				return cty.False, limitIn(diags)
			case !v.IsWhollyKnown():
				return cty.UnknownVal(cty.Bool), nil
			}
			return cty.True, nil
		},
	})
}

// tryFunc evaluates each argument once. HCL's own does so twice, which doubles at each level of nesting.
func tryFunc() function.Function {
	return function.New(&function.Spec{
		Description: "Returns the first argument that evaluates without errors.",
		VarParam:    new(param("expressions", customdecode.ExpressionClosureType)),
		Type:        function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if len(args) == 0 {
				return cty.NilVal, errors.New("give it an expression to try")
			}
			var failures hcl.Diagnostics
			for _, arg := range args {
				v, diags := customdecode.ExpressionClosureFromVal(arg).Value()
				switch {
				case limitIn(diags) != nil:
					return cty.NilVal, limitIn(diags)
				case diags.HasErrors():
					failures = append(failures, diags...)
				case !v.IsWhollyKnown(): // it may still fail, and the next argument have another type
					return cty.DynamicVal, nil
				default:
					return v, nil
				}
			}
			var text strings.Builder
			for _, failure := range failures {
				fmt.Fprintf(&text, "- %s (at %s)\n  %s\n", failure.Summary, failure.Subject, failure.Detail)
			}
			return cty.NilVal, fmt.Errorf("each argument failed:\n%s\nCorrect one of them, or add a fallback as the last", &text)
		},
	})
}
