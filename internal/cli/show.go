package cli

import (
	"context"
	"flag"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/state/encryption"
	"loam/internal/view"
	"loam/internal/view/jsonview"
)

// exhibit is what show has opened: a saved plan, or else a state, which is nil where there is none.
type exhibit struct {
	plan    *plan.Plan
	state   *state.State
	tree    *config.Tree
	schemas schema.Set
}

func showCommand() command {
	return command{
		name:    "show",
		args:    "[FILE]",
		summary: "Show the state, a state file or a saved plan",
		detail:  "The JSON form holds sensitive values in plain text.",
		example: "loam show -json next.plan",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.jsonFlag(flags)
			s.variableFlags(flags)
			flags.BoolVar(&s.concise, "concise", false, "Show one line for each change of a plan.")
			html := flags.Bool("html", false, "Write a plan as one web page that needs nothing else.")
			markdown := flags.Bool("markdown", false, "Write a summary of a plan that fits a comment on a pull request.")
			ofState := flags.Bool("state", false, "Show the selected state, as without a FILE.")
			ofPlan := flags.String("plan", "", "Show the saved plan in `FILE`.")
			ofConfig := flags.Bool("config", false, "Show the configuration. It needs -json.")
			return func(ctx context.Context, args []string) diag.List {
				if several(*ofState, *ofPlan != "", *ofConfig, len(args) > 0) {
					return diag.Errorf("Conflicting things to show", "Choose one of -state, -plan=FILE, -config and a FILE.")
				}
				if several(s.json, s.concise, *html, *markdown) {
					return diag.Errorf("Incompatible output formats", "Choose one of -json, -concise, -html and -markdown.")
				}
				if *ofConfig {
					return s.showConfiguration(ctx)
				} else if *ofPlan != "" {
					args = []string{*ofPlan}
				}
				shown, diags := s.openExhibit(ctx, args)
				if diags.HasErrors() {
					return diags
				}
				var err error
				switch {
				case shown.plan == nil && *ofPlan != "":
					return diag.Errorf("No plan to show", "%s is a state, not a saved plan. To show it, leave out -plan=.", *ofPlan)
				case shown.plan == nil && (*html || *markdown):
					return diag.Errorf("No plan to show", `The -html and -markdown options show a saved plan. Make one with "loam plan -out=FILE", and name it.`)
				case *html:
					err = view.HTML(s.stdout, shown.plan, shown.schemas)
				case *markdown:
					err = view.Markdown(s.stdout, shown.plan, shown.schemas)
				case shown.plan != nil && s.json:
					err = jsonview.Plan(s.stdout, shown.plan, shown.tree, shown.schemas)
				case shown.plan != nil:
					err = view.ShowPlan(s.stdout, shown.plan, shown.schemas, s.viewOptions())
				case s.json:
					err = jsonview.State(s.stdout, shown.state, shown.schemas)
				default:
					err = view.ShowState(s.stdout, shown.state, shown.schemas, s.viewOptions())
				}
				return diag.FromError("Failed to show it", err)
			}
		},
	}
}

func several(choices ...bool) bool {
	return slices.Contains(choices[slices.Index(choices, true)+1:], true)
}

func (s *session) showConfiguration(ctx context.Context) diag.List {
	if !s.json {
		return needsJSON()
	}
	shown, diags := s.exhibitState(ctx, state.New())
	if diags.HasErrors() {
		return diags
	}
	return diag.FromError("Failed to show it", jsonview.Configuration(s.stdout, shown.tree, shown.schemas))
}

// openExhibit opens the file that the arguments name, or else the selected state.
func (s *session) openExhibit(ctx context.Context, args []string) (exhibit, diag.List) {
	s.document = true
	if len(args) == 0 {
		stored, diags := s.openState(ctx, toRead)
		if diags.HasErrors() || !stored.Exists() {
			return exhibit{}, diags
		}
		return s.exhibitState(ctx, stored.State())
	}
	data, err := s.readFile(args[0])
	if err != nil {
		return exhibit{}, diag.FromError("Failed to read the given file as a state or plan file", err)
	}
	if !plan.IsFile(data) && !encryption.IsPlan(data) {
		decoded, diags := s.decodeState(ctx, args[0], data)
		if diags.HasErrors() {
			return exhibit{}, diags
		}
		return s.exhibitState(ctx, decoded)
	}
	file, diags := s.decodePlan(ctx, args[0], data)
	if diags.HasErrors() {
		return exhibit{}, diags
	}
	p, diags := s.loadSavedProject(ctx, file, fetchNothing)
	if diags.HasErrors() {
		return exhibit{}, diags
	}
	p.engine.Events = nil
	schemas, diags := p.engine.Schemas(ctx, file.Previous, file.Prior)
	return exhibit{plan: file.Plan, tree: p.tree, schemas: schemas}, diags
}

func (s *session) exhibitState(ctx context.Context, current *state.State) (exhibit, diag.List) {
	p, diags := s.loadProject(ctx, current, fetchNothing)
	if diags.HasErrors() {
		return exhibit{}, diags
	}
	p.engine.Events = nil
	schemas, diags := p.engine.Schemas(ctx, p.state)
	return exhibit{state: p.state, tree: p.tree, schemas: schemas}, diags
}

func stateShow(s *session, flags *flag.FlagSet) action {
	s.stateFlag(flags)
	s.variableFlags(flags)
	return func(ctx context.Context, args []string) diag.List {
		s.document = true
		at, err := addr.ParseInstance(args[0])
		if err != nil {
			return diag.FromError("Invalid address", err)
		}
		stored, diags := s.existingState(ctx, toRead)
		if diags.HasErrors() {
			return diags
		}
		if current := stored.State(); current.Get(at.Current()) == nil {
			return noSuchInstance(current, at.Target())
		}
		shown, diags := s.exhibitState(ctx, stored.State())
		if diags.HasErrors() {
			return diags
		}
		entry := state.Entry{Addr: at.Current(), Object: shown.state.Get(at.Current())}
		return diag.FromError("Failed to show it", view.ShowObject(s.stdout, entry, shown.schemas, s.viewOptions()))
	}
}
