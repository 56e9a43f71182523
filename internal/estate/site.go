package estate

import (
	"context"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/estate/layout"
	"loam/internal/lang/config"
	"loam/internal/project"
)

// Site is where the roots' work is done. The order of that work, and all that is decided about it, stay with the estate.
type Site interface {
	// Survey returns the layout with its places and edges, and what tells the roots that differ from a revision, if one is given.
	Survey(ctx context.Context, found *layout.Layout, since *string) (*layout.Layout, layout.Sieve, diag.List)
	// IsBehind and Join are those of project.Project.
	IsBehind(ctx context.Context, seat Seat, counts func(root string, moved []string) bool) bool
	Join(ctx context.Context, seat Seat, mode plan.Mode) (Member, diag.List)
	// Rejoin makes ready to apply a root's part of a saved plan.
	Rejoin(ctx context.Context, seat Seat, part SavedPart) (Member, diag.List)
}

// Seat is a root that has been opened.
type Seat struct {
	*layout.Root
	Project *project.Project
	Estate  project.Estate // nil for a saved plan
}

// SavedPart is a root's part of the plan file at Path.
type SavedPart struct {
	Path        string
	Data        []byte
	Asked       plan.Options
	Environment []byte // as it is today
	WillBeShown bool
}

// Member is a root that has joined. Its methods are those of project.Member.
type Member interface {
	Plan(context.Context, engine.PlanRequest) diag.List
	Planned() *plan.Plan
	Exhibit() plan.Root
	Outlook() (*engine.Outlook, diag.List)
	ReadsOf(root string) []config.RemoteRead
	Rounds() *engine.Rounds

	Judge(context.Context, project.Gates) diag.List
	MayDeny(project.Gates) bool
	Expect(ctx context.Context, path string, part []byte, approves bool) diag.List
	Seal(ctx context.Context, environment []byte) ([]byte, diag.List)

	Writes() bool
	Lock(context.Context) diag.List
	CheckFresh(ctx context.Context, checksItself func(root string) bool) diag.List
	AcceptDoubts(context.Context, project.Duplicates) diag.List
	Border(order.Neighbours) (*order.Border, diag.List)
	Step(context.Context, engine.Step) (engine.Applied, diag.List)
	EndRound() diag.List
	Finish() (project.Outcome, diag.List)
}

// here is the Site of this process.
type here struct{}

func (here) Survey(ctx context.Context, found *layout.Layout, since *string) (*layout.Layout, layout.Sieve, diag.List) {
	surveyed, diags := found.Survey(ctx, since != nil)
	return surveyed, surveyed.ChangedSince(since), diags
}

func (here) IsBehind(ctx context.Context, seat Seat, counts func(root string, moved []string) bool) bool {
	return seat.Project.IsBehind(ctx, seat.Estate, seat.BackendConfig, counts)
}

func (here) Join(ctx context.Context, seat Seat, mode plan.Mode) (Member, diag.List) {
	return orNone(seat.Project.Join(ctx, seat.Estate, seat.BackendConfig, mode))
}

func (here) Rejoin(ctx context.Context, seat Seat, part SavedPart) (Member, diag.List) {
	file, diags := seat.Project.DecodePlan(ctx, part.Path, part.Data)
	if diags.HasErrors() {
		return nil, diags
	}
	m, diags := seat.Project.Rejoin(ctx, file, part.Asked, part.Environment)
	if diags == nil && part.WillBeShown {
		diags = m.LoadSchemas(ctx)
	}
	return orNone(m, diags)
}

func orNone(m *project.Member, diags diag.List) (Member, diag.List) {
	if m == nil {
		return nil, diags
	}
	return m, diags
}
