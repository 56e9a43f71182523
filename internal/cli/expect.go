package cli

import (
	"context"
	"errors"
	"flag"
	"os"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/project/expect"
	"loam/internal/state/encryption"
)

// expectFlag declares -expect. An empty value, as from a shell variable that is not set, must not open the gate.
func expectFlag(flags *flag.FlagSet, path *string, usage string) {
	flags.Func("expect", usage, func(given string) error {
		if given == "" || *path != "" && *path != given {
			return errors.New("it needs the name of exactly one file")
		}
		*path = given
		return nil
	})
}

// expectation reads the file that -expect names. It returns nil where there is none.
func (s *session) expectation(ctx context.Context, path, out string) (*expect.Expectation, diag.List) {
	if path == "" {
		return nil, nil
	}
	if isSameFile(path, out) {
		return nil, expect.Unusable(path, errors.New("-out would overwrite it; give -out another name"))
	}
	data, err := s.readFile(path)
	if err != nil {
		return nil, expect.Unusable(path, err)
	}
	if !plan.IsFile(data) && !encryption.IsPlan(data) {
		return expect.FromJSON(path, data)
	}
	ciphers, diags := s.encryption(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	file, err := openPlan(ciphers, data)
	if err != nil {
		return nil, expect.Unusable(path, err)
	}
	s.mask.Hide(file.Prior.HiddenKeys...)
	return expect.FromSaved(path, file)
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// verdict passes a refusal on, or says that there was none.
func (s *session) verdict(refusal diag.List, expected *expect.Expectation) diag.List {
	if !refusal.HasErrors() {
		s.view().Line("\nThe plan is as expected in " + expected.Path + ".")
	}
	return refusal
}

// applyExpected plans as any apply does. The saved plan gives it nothing but its approval.
func (s *session) applyExpected(ctx context.Context, a *applying) diag.List {
	expected, diags := s.expectation(ctx, a.expectPath, "")
	if diags.HasErrors() {
		return diags
	}
	if diags = expected.CheckApplicable(); diags.HasErrors() {
		return diags
	}
	p, request, diags := s.request(ctx, a.planning, toApply)
	if diags.HasErrors() {
		return diags
	}
	destination, refusal := s.destination(ctx, p)
	if !refusal.HasErrors() {
		refusal = expected.CheckState(destination)
	}
	if refusal.HasErrors() {
		return append(diags, refusal...)
	}
	planned, more := s.plan(ctx, p, request)
	if diags = append(diags, more...); diags.HasErrors() {
		return diags
	}
	then, refusal := s.savedOrigin(ctx, expected, p.installed)
	if !refusal.HasErrors() {
		graph, _ := p.engine.Graph() // planning has reported on it
		now := expect.Origin{Plan: planned, Graph: graph, Versions: p.installed.Versions()}
		refusal = s.verdict(expected.Approve(then, now, p.schemas, &s.mask), expected)
	}
	if refusal.HasErrors() {
		return append(diags, refusal...)
	}
	s.report(diags)
	return s.applyOneRound(ctx, a, p, planned, request.Inputs, nil)
}

func (s *session) destination(ctx context.Context, p *project) (expect.Destination, diag.List) {
	selected, diags := s.selectedBackend(ctx)
	now := expect.Destination{Workspace: p.engine.Workspace, Backend: selected, Place: p.store.Place(), Lineage: p.state.Lineage}
	if selected != nil {
		kind, _ := backendKind(selected.Type) // the state has been opened with it
		now.Credentials = kind.Credentials
	}
	return now, diags
}

// savedOrigin loads the configuration that the expected plan carries, beside today's.
func (s *session) savedOrigin(ctx context.Context, expected *expect.Expectation, installed *installation) (expect.Origin, diag.List) {
	file := expected.Saved
	origin := expect.Origin{Plan: file.Plan, Versions: file.Providers, LacksReadings: file.LacksReadings}
	tree, diags := s.savedTree(ctx, file, installed, config.NewLoader(config.SnapshotFiles(file.Sources)))
	if !diags.HasErrors() {
		origin.Graph, diags = config.NewGraph(tree)
	}
	if diags.HasErrors() { // their places are in the plan's files, not in today's
		return origin, expect.Unusable(expected.Path, errors.New("the configuration in it does not load; plan again"))
	}
	return origin, nil
}
