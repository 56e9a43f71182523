package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/view"
	"loam/internal/view/jsonview"
)

func outputCommand() command {
	return command{
		name:    "output",
		args:    "[NAME]",
		summary: "Show the root module's outputs, from the state",
		detail:  "The list hides sensitive values. An output that is asked for by name, or as JSON, is shown whole.",
		example: "loam output -raw bucket_name",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.jsonFlag(flags)
			s.intoFlag(flags)
			s.stateFlag(flags)
			s.variableFlags(flags)
			s.estateFlags(flags)
			raw := flags.Bool("raw", false, "Print a string, number or bool as it is, with no quotes and no newline.")
			reveal := flags.Bool("show-sensitive", false, "Show sensitive values in the list too.")
			return func(ctx context.Context, args []string) diag.List {
				if *raw && (s.json || len(args) == 0) {
					return diag.Errorf("Invalid output format", "The -raw option needs an output's name, and cannot be used with -json.")
				}
				if s.document = true; s.isEstate() {
					return outputEstate(ctx, s, args, *raw, *reveal)
				}
				current, diags := s.open().ReadOutputs(ctx)
				current = cmp.Or(current, state.New())
				if len(args) == 0 && !diags.HasErrors() {
					err := s.writeJSON(func(out io.Writer) error { return jsonview.Outputs(out, current.Outputs) })
					diags = append(diags, diag.FromError("Failed to write JSON", err)...)
				}
				switch {
				case diags.HasErrors() || len(args) == 0 && s.json:
					return diags
				case len(current.Outputs) == 0 && !s.json:
					return diag.Warnf("No outputs found",
						`The state has no outputs. Define one with an output block, and run "loam apply".`)
				case len(args) == 0 && *reveal:
					s.printf("%s", view.OutputList(revealed(current.Outputs)))
					return diags
				case len(args) == 0:
					s.printf("%s", view.OutputList(current.Outputs))
					return diags
				}
				output, found := current.Outputs[args[0]]
				if !found {
					return diag.Errorf(fmt.Sprintf("Output %q not found", args[0]),
						`The state has no such output. If it is new, run "loam apply" first.%s`,
						diag.Suggest(args[0], slices.Collect(maps.Keys(current.Outputs))))
				}
				return showOutput(s, args[0], output.Value, *raw)
			}
		},
	}
}

func revealed(outputs map[string]state.Output) map[string]state.Output {
	plain := map[string]state.Output{}
	for name, output := range outputs {
		plain[name] = state.Output{Value: output.Value}
	}
	return plain
}

func showOutput(s *session, name string, v cty.Value, raw bool) diag.List {
	err := s.writeJSON(func(out io.Writer) error {
		_, err := fmt.Fprintf(out, "%s\n", jsonview.Value(v))
		return err
	})
	switch {
	case s.json || err != nil:
		return diag.FromError("Failed to write JSON", err)
	case raw:
		return printRaw(s, name, v)
	}
	s.printf("%s\n", view.Value(v))
	return nil
}

func printRaw(s *session, name string, v cty.Value) diag.List {
	text, err := convert.Convert(v, cty.String)
	if err != nil || text.IsNull() {
		return diag.Errorf("Unsupported value for raw output",
			"The -raw option prints only strings, numbers and bools that are not null, and output %q is none. Use -json.", name)
	}
	s.printf("%s", text.AsString())
	return nil
}
