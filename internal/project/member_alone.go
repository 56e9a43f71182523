package project

import (
	"context"
	"slices"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/provider/builtin"
	"loam/internal/state"
	"loam/internal/state/history"
	"loam/internal/state/store"
)

// Trail is an engine.Trail that outlives the process.
type Trail interface {
	engine.Trail
	// Earlier returns the marks of the earlier tries, and whether any has claimed the step. It is called under the lock.
	Earlier(ctx context.Context) (marks []engine.Mark, isClaimed bool, err error)
	// Claim says that this try has found all in order and begins. It fails if a later one has done so.
	Claim(ctx context.Context) error
	// Yield leaves the step to a further try.
	Yield()
}

// LoneStep is a step that takes the lock and gives it back.
type LoneStep struct {
	engine.Step
	Schedule []byte             // the digest of the schedule that its operations go by
	Upstream map[string]Version // the roots of this run that stand still meanwhile
	InRun    []string           // all the roots of this round that it reads
	Signer   history.Signer
}

// StepAlone is Lock, CheckFresh, Step, EndRound and Finish for a member that has been recalled. It takes over from an earlier try.
// The progress is nil unless the step has begun.
func (m *Member) StepAlone(ctx context.Context, step LoneStep, trail Trail) (*Progress, diag.List) {
	r := m.run
	diags := m.enter(ctx, &step, trail)
	if diags != nil {
		return nil, diags
	}
	r.books[r.store].SignAs(step.Signer)
	r.beginRecord(ctx, m.planned)
	for _, round := range m.earlier {
		r.chronicle.add(round.Draft.plan(), round.applied())
	}
	if len(m.earlier) > 0 {
		r.chronicle.start = m.earlier[0].Draft.File.Previous
	}
	step.Trail = trail
	applied, diags := m.Step(ctx, step.Step)
	diags = append(diags, m.EndRound()...)
	r.endRecord(nil)
	diags = append(diags, r.Close()...)
	if step.Takeover != nil && r.store.HasMetWriter() { // an earlier try was paused between its look at the lock and its write
		trail.Yield()
	}
	return progressOf(applied, versionOf(r.store.State())), diags
}

// enter takes the lock, and makes sure that no state which the step relies on has moved, but by an earlier try of this very step.
func (m *Member) enter(ctx context.Context, step *LoneStep, trail Trail) diag.List {
	r := m.run
	if diags := r.engine.CheckSchedule(m.planned, step.Schedule); diags != nil {
		return diags
	}
	stored, diags := r.openState(ctx, toApply, r.StateFiles)
	if r.fails(diags) {
		return diags
	}
	r.store, m.isLocked = stored, true
	marks, isClaimed, err := trail.Earlier(ctx)
	if err != nil {
		return diag.FromError("Failed to read the progress", err)
	}
	if isStale := stored.CheckFresh(m.stored.Lineage, m.stored.Serial) != nil; isClaimed {
		step.Takeover = takeoverOf(stored, marks, isStale)
	} else if isStale {
		return hasMoved("This root's state")
	}
	if diags = m.checkUpstream(ctx, step); diags != nil {
		return diags
	}
	if m.applied.State == nil && !isClaimed {
		diags = m.AcceptDoubts(ctx, RefuseDuplicates)
	} else if m.applied.State == nil {
		m.course, diags = r.courseOf(ctx, m.planned)
	}
	if r.fails(diags) {
		return diags
	}
	return diag.FromError("Failed to record the progress", trail.Claim(ctx))
}

func takeoverOf(stored *store.Store, marks []engine.Mark, hasMoved bool) *engine.Takeover {
	t := &engine.Takeover{Marks: marks}
	if hasMoved {
		t.Stored = stored.State()
	}
	for _, d := range stored.Doubts() {
		if d.Operation == state.Create {
			t.InDoubt = append(t.InDoubt, d.Addr.Instance)
		}
	}
	return t
}

func (m *Member) checkUpstream(ctx context.Context, step *LoneStep) diag.List {
	r, seen := m.run, map[string]bool{}
	for _, link := range m.planned.Links {
		expected, standsStill := step.Upstream[link.Root]
		named, isNamed := m.stateOf(link)
		if !standsStill || !isNamed || link.Kind == plan.Former || link.Kind == plan.Unread || seen[link.Root] {
			continue
		}
		seen[link.Root] = true
		now, err := r.readRemoteState(ctx, named)
		if err != nil {
			return diag.About(link.Addr.String(), diag.FromError("Unable to read remote state", err))
		} else if now == nil && expected != (Version{}) || now != nil && versionOf(now) != expected {
			return hasMoved("The state of root " + link.Root + ", which this root reads,")
		}
	}
	hasWritten := m.applied.State != nil || step.Takeover != nil
	return m.checkLinks(ctx, func(link plan.Link) bool {
		return slices.Contains(step.InRun, link.Root) || link.Root == "" && hasWritten && m.readsItself(ctx, link)
	})
}

func (m *Member) stateOf(link plan.Link) (builtin.RemoteState, bool) {
	return builtin.RemoteStateIn(builtin.StoredRemoteState(m.planned.Prior.Get(link.Addr.Current())))
}

func (m *Member) readsItself(ctx context.Context, link plan.Link) bool {
	named, isNamed := m.stateOf(link)
	if !isNamed {
		return false
	}
	now, _ := m.run.readRemoteState(ctx, named) // the check reports a failure
	return now != nil && versionOf(now) == versionOf(m.run.store.State())
}

// HasDoubts reports whether a locked root has any.
func (m *Member) HasDoubts() bool { return len(m.run.store.Doubts()) > 0 }
