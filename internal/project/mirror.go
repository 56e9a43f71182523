package project

import (
	"cmp"
	"context"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// Mirror follows a member that works elsewhere, and answers all that needs neither a state nor a provider.
type Mirror struct {
	member Member
	writes bool
}

// Mirror returns one that has seen no plan yet.
func (p *Project) Mirror() *Mirror { return &Mirror{member: Member{run: &run{Project: p}}} }

// SeePlan takes in the next round's plan, which may be nil.
func (m *Mirror) SeePlan(ctx context.Context, draft *Draft) (diags diag.List) {
	r := m.member.run
	if m.member.planned, m.member.applied = nil, (engine.Applied{}); draft == nil {
		return nil
	}
	r.files = config.NewLoader(config.SnapshotFiles(draft.File.Sources))
	options := r.savedOptions(ctx, draft.File)
	options.Host = draft.completeHost
	if r.tree, diags = r.files.Tree(".", options); diags.HasErrors() { // its warnings came with the plan
		return diags
	}
	r.engine, r.schemas = &engine.Engine{Config: r.tree}, SchemaSet(draft.Schemas)
	m.member.planned, m.writes = draft.plan(), draft.Writes
	if r.state == nil {
		r.state = draft.File.Previous
	}
	return nil
}

// completeHost chooses as the plan did, which prefers Terraform's host where it has both.
func (d *Draft) completeHost(provider addr.Provider) addr.Provider {
	if provider.Host != "" {
		return provider
	}
	provider.Namespace, provider.Host = cmp.Or(provider.Namespace, "hashicorp"), addr.TerraformHost
	if !slices.ContainsFunc(d.Schemas, func(s ProviderSchema) bool { return s.Provider == provider }) {
		provider.Host = addr.OpenTofuHost
	}
	return provider
}

// SeeStep takes in the outcome of a step, and returns that of all so far. Nil stands for a step that did not get to store anything.
func (m *Mirror) SeeStep(progress *Progress) engine.Applied {
	if progress == nil {
		m.member.applied.Stored, m.member.applied.Succeeded = false, false
	} else {
		m.member.applied, m.member.run.state = progress.Applied, progress.Applied.State
	}
	return m.member.applied
}

// SeeRefusal marks the plan as a gate has.
func (m *Mirror) SeeRefusal(option string) { m.member.planned = m.member.planned.RefusedBy(option) }

// EndRound is that of Member.
func (m *Mirror) EndRound() diag.List {
	if m.member.applied.State != nil {
		m.Rounds().Add(m.member.planned, m.member.applied)
	}
	return nil
}

// Finish is that of Member.
func (m *Mirror) Finish() (outcome Outcome, diags diag.List) {
	if r := m.member.run; r.state != nil {
		outcome = Outcome{Totals: r.rounds.Totals(), Outputs: r.state.Outputs}
	}
	return outcome, m.Rounds().Unfinished()
}

// Writes is that of Member.
func (m *Mirror) Writes() bool { return m.writes }

// Planned is that of Member.
func (m *Mirror) Planned() *plan.Plan { return m.member.Planned() }

// Exhibit is that of Member.
func (m *Mirror) Exhibit() plan.Root { return m.member.Exhibit() }

// ReadsOf is that of Member.
func (m *Mirror) ReadsOf(root string) []config.RemoteRead { return m.member.ReadsOf(root) }

// Rounds is that of Member.
func (m *Mirror) Rounds() *engine.Rounds { return m.member.Rounds() }

// MayDeny is that of Member.
func (m *Mirror) MayDeny(gates Gates) bool { return m.member.MayDeny(gates) }

// Border is that of Member.
func (m *Mirror) Border(neighbours order.Neighbours) (*order.Border, diag.List) {
	return m.member.Border(neighbours)
}
