package project

import (
	"cmp"
	"context"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/state"
	"loam/internal/state/history"
	"loam/internal/state/store"
)

// History returns the records of the selected state, newest first. A selector narrows them.
func (p *Project) History(ctx context.Context, selectors []addr.Selector) ([]history.Record, diag.List) {
	stored, diags := p.openState(ctx, toRead, p.StateFiles)
	if p.fails(diags) {
		return nil, diags
	}
	book := p.books[stored]
	records, diags := book.Records(ctx)
	if p.fails(diags) {
		return nil, diags
	}
	if book.IsOff() {
		p.warn("The history is switched off", "With %s=off, commands leave no records.", history.Switch)
	}
	for _, r := range records {
		history.Hide(p.Mask.Hidden(), r.Changes)
	}
	for _, selector := range selectors {
		records = history.Follow(records, history.Hidden(selector, p.Mask.Hidden()))
	}
	slices.Reverse(records)
	return records, nil
}

// editKind says what comparing the states before and after an edit cannot tell.
type editKind struct {
	undoable  bool // without it, `state undo` refuses afterwards
	imports   bool
	moves     history.Moves // within the state
	elsewhere string        // the other state, of a move between two
	inherited []history.Record
	reached   *store.Checkpoint // of an edit in steps: what is stored, even if a later step has failed
}

// recordEdit adds an edit to the history of a state that it has been written to, or has failed to be. Call it once, before the
// store is closed, with the checkpoint from before the edit. It cannot fail: the project's Close has its warnings.
func (p *Project) recordEdit(stored *store.Store, before store.Checkpoint, kind editKind, hasFailed bool) {
	after, added := *cmp.Or(kind.reached, new(stored.Checkpoint())), history.Add
	if kind.imports {
		added = history.Import
	}
	entry := history.Entry{
		Command: p.Command, Outcome: history.Succeeded, Changes: history.Between(before.State, after.State, kind.moves, added),
		Elsewhere: p.Mask.Text(kind.elsewhere), Inherited: kind.inherited,
		HiddenKeys: slices.Concat(p.Mask.Hidden(), before.SecretKeys(), after.SecretKeys()),
	}
	switch {
	case hasFailed:
		entry.Outcome = history.Failed
		for i := range entry.Changes {
			entry.Changes[i].Failed = kind.reached == nil
		}
	case kind.undoable && cmp.Or(p.StateFiles.Out, p.StateFiles.In) == p.StateFiles.In: // -state-out held something else
		var err error
		if entry.Undo, err = history.NewUndo(before, after, kind.moves); err != nil {
			p.warn("Failed to update the copy for undo", "This command cannot be taken back: %s.", err)
		}
	}
	p.books[stored].Write(entry)
}

// closeEdited is closeSaved for an edit, which it records.
func (p *Project) closeEdited(stored *store.Store, kind editKind, write func() error) diag.List {
	before := stored.Checkpoint()
	err := write()
	p.recordEdit(stored, before, kind, err != nil)
	return closeSaved(stored, err)
}

// movesOf returns where `state mv` takes each instance that has an object or a doubt.
func movesOf(stored *store.Store, from, to addr.Target) history.Moves {
	moves := history.Moves{}
	for _, entry := range stored.State().Matching(from) {
		moves[state.Destination(entry.Addr.Instance, from, to)] = entry.Addr.Instance
	}
	for _, d := range stored.Doubts() {
		if from.Contains(d.Addr.Instance) {
			moves[state.Destination(d.Addr.Instance, from, to)] = d.Addr.Instance
		}
	}
	return moves
}

// chronicle gathers the record of an apply over its rounds.
type chronicle struct {
	history.Entry
	book        *history.Book
	start       *state.State
	interrupted func() error
	hasFailed   bool
	isCutShort  bool // an estate did not get to this root's last step
}

// beginRecord precedes each use of the engine that writes the state.
func (r *run) beginRecord(ctx context.Context, planned *plan.Plan) {
	if r.chronicle == nil {
		r.chronicle = &chronicle{book: r.books[r.store], start: planned.Previous, interrupted: ctx.Err}
		r.chronicle.book.Begin(r.Command, planned.HasChanges())
	}
}

// addRound adds a round to the rounds, and to the record.
func (r *run) addRound(planned *plan.Plan, applied engine.Applied) {
	r.rounds.Add(planned, applied)
	r.chronicle.add(planned, applied)
}

func (c *chronicle) add(planned *plan.Plan, applied engine.Applied) {
	c.hasFailed = c.hasFailed || !applied.Succeeded
	if applied.Begun && !c.book.IsOff() {
		c.Changes = append(c.Changes, history.OfRound(planned, applied.Attempts)...)
		c.HiddenKeys = append(c.HiddenKeys, planned.Prior.HiddenKeys...)
	}
}

// endRecord writes the record of an apply that has begun, while the run closes.
func (r *run) endRecord(failure diag.List) {
	c := r.chronicle
	if c == nil {
		return
	}
	r.chronicle = nil
	switch hasFailed := c.hasFailed || failure.HasErrors(); {
	case !hasFailed && !c.isCutShort && r.rounds.Done():
		c.Outcome = history.Succeeded
	case c.interrupted() != nil:
		c.Outcome = history.Interrupted
	case hasFailed:
		c.Outcome = history.Failed
	default:
		c.Outcome = history.Partial
	}
	c.Changes = append(c.Changes, history.OfOutputs(c.start, r.state)...)
	c.HiddenKeys = append(c.HiddenKeys, r.Mask.Hidden()...)
	c.book.Write(c.Entry)
}
