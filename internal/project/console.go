package project

import (
	"context"
	"encoding/json"
	"strings"

	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
)

// Console is whoever watches a project's run, and answers its questions.
type Console interface {
	Line(text string)
	// Quote is Line for a text that holds what another program has printed.
	Quote(text string)
	Diagnostics(list diag.List)
	// Record returns, for a saved plan, the diagnostics shown so far and the pending ones, as they are shown.
	Record(pending diag.List) (json.RawMessage, error)
	// Plan shows a new plan, and SavedPlan precedes the apply of one that was shown before.
	Plan(planned *plan.Plan, schemas schema.Set)
	SavedPlan(planned *plan.Plan)
	// Events is asked once, before any provider starts. The sink may be nil.
	Events() event.Sink
	// Ask returns one line, or an error where nobody can answer.
	Ask(ctx context.Context, question Question) (string, error)
}

// Question asks a person for one line.
type Question struct {
	Text, Detail string
	Secret       bool // the answer is not echoed
}

// Confirm asks for a "yes". The remedy says how to do without the question.
func Confirm(ctx context.Context, console Console, question Question, remedy string) (bool, diag.List) {
	question.Text = "\n" + question.Text
	question.Detail += "\nOnly 'yes' will be accepted to approve."
	answer, err := console.Ask(ctx, question)
	if err != nil {
		return false, diag.Errorf("Approval needed", "Loam could not ask for approval (%s). %s", err, remedy)
	}
	return strings.TrimSpace(answer) == "yes", nil
}
