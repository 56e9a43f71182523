package project

import (
	"context"
	"errors"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/project/expect"
)

// ApplyExpected plans as any apply does, and goes on only if that is the saved plan, which gives it nothing but its approval.
func (p *Project) ApplyExpected(ctx context.Context, path string, request ApplyRequest) (Outcome, diag.List) {
	expected, diags := p.readExpectation(ctx, path, "")
	if p.fails(diags) {
		return Outcome{}, diags
	}
	if diags := expected.CheckApplicable(); p.fails(diags) {
		return Outcome{}, diags
	}
	r, diags := p.startPlanning(ctx, request.Mode, toApply)
	if p.fails(diags) {
		return Outcome{}, diags
	}
	if diags := expected.CheckState(r.destination()); p.fails(diags) {
		return Outcome{}, diags
	}
	return r.converge(ctx, request, asExpected{r, expected})
}

// readExpectation returns nil where no file is named. Out is where the new plan will be saved.
func (p *Project) readExpectation(ctx context.Context, path, out string) (*expect.Expectation, diag.List) {
	if path == "" {
		return nil, nil
	}
	data, diags := p.ReadExpected(path, out)
	if diags.HasErrors() {
		return nil, diags
	}
	return p.decodeExpectation(ctx, path, data)
}

// ReadExpected reads the file that -expect names, unless the new plan is to be saved in its place.
func (o Options) ReadExpected(path, out string) ([]byte, diag.List) {
	if isSameFile(o.Host.Path(path), o.Host.Path(out)) {
		return nil, expect.Unusable(path, errors.New("-out would overwrite it; give -out another name"))
	}
	data, err := o.readFile(path)
	if err != nil {
		return nil, expect.Unusable(path, err)
	}
	return data, nil
}

func (p *Project) decodeExpectation(ctx context.Context, path string, data []byte) (*expect.Expectation, diag.List) {
	if !isSavedPlan(data) {
		return expect.FromJSON(path, data)
	}
	ciphers, diags := p.ciphers(ctx)
	if p.fails(diags) {
		return nil, diags
	}
	file, err := p.unsealPlan(ciphers, data)
	if err != nil {
		return nil, expect.Unusable(path, err)
	}
	return expect.FromSaved(path, file)
}

// verdict passes a refusal on, or says that there was none.
func (r *run) verdict(expected *expect.Expectation, refusal diag.List) diag.List {
	if !refusal.HasErrors() {
		r.Console.Line("\nThe plan is as expected in " + expected.Path + ".")
	}
	return refusal
}

func (r *run) destination() expect.Destination {
	now := expect.Destination{Workspace: r.workspace.name, Backend: r.backend.selected, Place: r.place(), Lineage: r.state.Lineage}
	if now.Backend != nil {
		kind, _ := backendKind(now.Backend.Type) // the state has been opened with it
		now.Credentials = kind.Credentials
	}
	return now
}

// asExpected is the reviewer of -expect.
type asExpected struct {
	run      *run
	expected *expect.Expectation
}

// Review implements Reviewer.
func (a asExpected) Review(ctx context.Context, proposal Proposal) (Verdict, diag.List) {
	if refusal := a.run.verdict(a.expected, a.compare(ctx, proposal.Plan)); refusal.HasErrors() {
		return Decline, refusal
	}
	return ApproveAndStop, nil
}

func (a asExpected) compare(ctx context.Context, planned *plan.Plan) diag.List {
	r := a.run
	then, diags := a.savedOrigin(ctx)
	if diags.HasErrors() {
		return diags
	}
	graph, _ := r.engine.Graph() // planning has reported on it
	return a.expected.Approve(then, expect.Origin{Plan: planned, Graph: graph, Versions: r.installed.Versions()}, r.schemas, r.Mask)
}

// savedOrigin loads the configuration that the expected plan carries, beside today's.
func (a asExpected) savedOrigin(ctx context.Context) (expect.Origin, diag.List) {
	file := a.expected.Saved
	origin := expect.Origin{Plan: file.Plan, Versions: file.Providers, LacksReadings: file.LacksReadings}
	files := config.NewLoader(config.SnapshotFiles(file.Sources))
	tree, diags := files.Tree(".", a.run.savedTreeOptions(ctx, file, a.run.installed))
	if !diags.HasErrors() {
		origin.Graph, diags = config.NewGraph(tree)
	}
	if diags.HasErrors() { // their places are in the plan's files, not in today's
		return origin, expect.Unusable(a.expected.Path, errors.New("the configuration in it does not load; plan again"))
	}
	return origin, nil
}
