package estate

import (
	"context"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/drift"
	"loam/internal/project"
)

// Drift finds what has changed outside Loam in each root. One patch serves all, and is tried on all. It takes no Site.
func (e *Estate) Drift(ctx context.Context, request project.DriftRequest) (found project.Drifted, diags diag.List) {
	if diags := project.CheckPatchFile(e.Host, request.Patch); diags != nil {
		return found, diags
	}
	p, diags := e.begin(ctx, request.Options)
	if diags.HasErrors() {
		return found, diags
	}
	defer p.close()
	p.drift = &request
	if diags = p.planRound(ctx, true); ctx.Err() != nil {
		return found, Interrupted()
	}
	var members []*project.Member
	for _, shown := range p.exhibits() {
		report := &drift.Report{}
		if m, _ := p.byName[shown.Name].member.(*project.Member); shown.Plan != nil && m.Drift() != nil {
			members, report = append(members, m), m.Drift()
		}
		report.Root, found.Reports = shown, append(found.Reports, report)
	}
	if diags.HasErrors() || request.Patch == "" {
		return found, diags
	}
	found.IsWhole = true
	found.Patch, diags = project.WritePatch(ctx, e.Options.Options, request.Patch, members)
	if found.Patch != nil && !found.Patch.IsEmpty && len(members) < len(p.roots) {
		diags = append(diags, diag.Warnf("The patch was tried only on the chosen roots",
			"Others may read the same files, or an output that it changes. To check those too, leave out -root and -changed.")...)
	}
	return found, diags
}

func (pl *planner) planMember(ctx context.Context, request engine.PlanRequest) diag.List {
	if wanted := pl.pass.drift; wanted != nil {
		return pl.member.(*project.Member).PlanForDrift(ctx, request, *wanted, pl.Dir)
	}
	return pl.member.Plan(ctx, request)
}
