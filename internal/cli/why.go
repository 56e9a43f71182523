package cli

import (
	"context"
	"flag"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/estate"
	"loam/internal/view"
)

func whyCommand() command {
	return command{
		name:    "why",
		args:    "ADDRESS [PLAN]",
		summary: "Explain what causes a change, and what it forces in turn",
		detail: "The address names an instance, a resource or a module. " +
			"Without a saved plan, a new one is made, and nothing is changed.\n" +
			"In an estate it is looked up in every root; ROOT:ADDRESS names one, and needs no -all.",
		example: "loam why aws_instance.web next.plan",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.runFlags(flags)
			s.estateFlags(flags)
			planning := &planning{}
			flags.BoolVar(&planning.refresh, "refresh", true, "Do not read the real objects first. This is faster, and misses drift.")
			listVar(flags, &planning.replace, "replace", "Show what replacing the instance at `ADDRESS` would force. Repeatable.")
			return func(ctx context.Context, args []string) diag.List {
				s.document, s.hideProgress = true, true
				options, diags := planning.options(s.Host)
				if diags.HasErrors() {
					return diags
				}
				return explain(ctx, s, options, args[0], args[1:])
			}
		},
	}
}

// explain looks in the saved plan, if one is named, and else in a new one.
func explain(ctx context.Context, s *session, options plan.Options, address string, paths []string) (diags diag.List) {
	root, target, err := parseRootedTarget(address)
	if err != nil {
		return diag.FromError("Invalid address", err)
	}
	s.all = s.all || root != ""
	var saved *estate.Saved
	if len(paths) > 0 && len(options.Replace) > 0 {
		return diag.Errorf("Can't change a saved plan", "Leave out -replace, or leave out the plan to make a new one.")
	} else if len(paths) > 0 {
		saved, diags = s.savedEstate(paths[0])
	}
	switch {
	case diags.HasErrors():
		return diags
	case saved != nil || s.isEstate():
		roots, diags := rootsToExplain(ctx, s, options, saved)
		if diags.HasErrors() {
			return diags
		}
		return view.WhyRoots(s.stdout, roots, root, target, s.viewOptions())
	}
	planned, diags := planToExplain(ctx, s, options, paths)
	if diags.HasErrors() {
		return diags
	}
	return view.Why(s.stdout, planned, target, s.viewOptions())
}

func planToExplain(ctx context.Context, s *session, options plan.Options, saved []string) (*plan.Plan, diag.List) {
	if len(saved) == 0 {
		return s.open().Preview(ctx, options)
	}
	file, diags := s.open().ReadPlan(ctx, saved[0])
	if diags.HasErrors() {
		return nil, diags
	}
	return file.Plan, nil
}

// parseRootedTarget reads ADDRESS or ROOT:ADDRESS. Both a root's name and a key may hold colons.
func parseRootedTarget(text string) (root string, target addr.Target, err error) {
	target, err = addr.ParseTarget(text)
	for rest := text; err != nil && strings.Contains(rest, ":"); {
		_, rest, _ = strings.Cut(rest, ":")
		if found, failure := addr.ParseTarget(rest); failure == nil && len(text) > len(rest)+1 {
			return text[:len(text)-len(rest)-1], found, nil
		}
	}
	return "", target, err
}

func rootsToExplain(ctx context.Context, s *session, options plan.Options, saved *estate.Saved) ([]plan.Root, diag.List) {
	if diags := s.refuseStateFiles(); diags != nil {
		return nil, diags
	} else if saved != nil {
		return s.openEstate().Exhibit(ctx, *saved, false)
	}
	return s.openEstate().Preview(ctx, options)
}
