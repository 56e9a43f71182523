package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
)

// result is how an operation ended.
type result uint8

const (
	notStarted result = iota
	opFailed
	opDone
)

// step is one thing that a plan promises. A replacement is two.
type step struct {
	kind       order.Kind
	change     *plan.Change
	invocation *plan.Invocation
}

func stepOf(op order.Op) step { return step{op.Kind, op.Change, op.Invocation} }

func (s step) String() string {
	switch s.kind {
	case order.Invoke:
		return "invoke " + s.invocation.Addr.String()
	case order.Destroy:
		return "destroy " + s.change.Addr.String()
	case order.Forget:
		return "forget " + s.change.Addr.String()
	}
	verbs := map[plan.Action]string{plan.NoOp: "check", plan.Read: "read", plan.Update: "update"}
	return cmp.Or(verbs[s.change.Action], "create") + " " + s.change.Addr.String()
}

// promises lists a plan's steps, without a look at its schedule. The old object of
// a create-first replacement is not among them if it is held for a later round.
func promises(changes *plan.Changes, held map[addr.ConfigResource]bool) []step {
	steps := make([]step, 0, len(changes.All()))
	for _, c := range changes.All() {
		if c.Action.Creates() || c.Action == plan.Update || c.Action == plan.Read {
			steps = append(steps, step{kind: order.Make, change: c})
		}
		if c.Action.Destroys() && (c.Action != plan.CreateThenDelete || !held[c.Addr.Config()]) {
			steps = append(steps, step{kind: order.Destroy, change: c})
		} else if c.Action == plan.Forget {
			steps = append(steps, step{kind: order.Forget, change: c})
		}
	}
	for _, invocation := range changes.Invocations() {
		steps = append(steps, step{kind: order.Invoke, invocation: invocation})
	}
	return steps
}

// execution is a schedule that has been run.
type execution struct {
	*order.Schedule
	results []result // by operation
	halted  string   // why nothing more could start, or ""
	failed  bool     // an error was reported
}

// settle gives each step its end: done, failed, or skipped for a reason. It returns
// the skipped steps by reason, and what does not add up. It is pure.
func (x execution) settle(steps []step) (skipped map[string][]string, discrepancies []string) {
	ops := make(map[step]int, len(steps))
	for index, op := range x.Ops {
		if op.Change != nil || op.Invocation != nil {
			s := stepOf(op)
			if _, twice := ops[s]; twice {
				discrepancies = append(discrepancies, s.String()+" was scheduled twice")
			}
			ops[s] = index
		}
		if x.results[index] == opFailed && !x.failed && x.halted == "" {
			discrepancies = append(discrepancies, describeOp(op)+" failed, and no error says why")
		}
	}
	skipped, reasons := map[string][]string{}, x.reasons()
	for _, s := range steps {
		switch index, scheduled := ops[s]; {
		case !scheduled:
			discrepancies = append(discrepancies, s.String()+" was planned, but never scheduled")
		case x.results[index] != notStarted:
		case reasons[index] == "" && x.halted == "":
			discrepancies = append(discrepancies, s.String()+" was skipped for no reason")
		default:
			reason := cmp.Or(x.halted, reasons[index])
			skipped[reason] = append(skipped[reason], s.String())
		}
	}
	return skipped, discrepancies
}

// reasons names, for each operation that had to follow a failed one, the nearest such failure.
func (x execution) reasons() []string {
	reasons := make([]string, len(x.Ops))
	var queue []int
	for index, op := range x.Ops {
		if x.results[index] == opFailed {
			reasons[index], queue = fmt.Sprintf("Loam failed to %s", describeOp(op)), append(queue, index)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, edge := range x.Tasks[queue[0]].Next {
			if !edge.Tolerant && reasons[edge.To] == "" {
				reasons[edge.To], queue = reasons[queue[0]], append(queue, edge.To)
			}
		}
	}
	return reasons
}

func describeOp(op order.Op) string {
	switch op.Kind {
	case order.Evaluate:
		return "evaluate " + strings.TrimPrefix(op.Module.String()+"."+op.Node.Name, ".")
	case order.Configure, order.Barrier:
		return op.String()
	}
	return stepOf(op).String()
}

const skippedSummary, skippedRemedy = "Planned changes were skipped", "The next plan shows what is left to do."

// account holds what was done against the plan, apart from the steps that run elsewhere, and says what was skipped.
func (a *applier) account(schedule *order.Schedule, results []result, isElsewhere func(step) bool) {
	x := execution{Schedule: schedule, results: results, failed: a.diags.HasErrors()}
	if a.ctx.Err() != nil {
		x.halted = "the run was interrupted"
	} else if a.unsaved.Load() {
		x.halted = "the state could not be saved"
	}
	skipped, discrepancies := x.settle(slices.DeleteFunc(promises(a.plan.Changes, order.Held(a.plan.Prior, a.plan.Changes)), isElsewhere))
	a.report(unaccounted("apply", discrepancies))
	if len(skipped) == 0 {
		return
	}
	var text strings.Builder
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(&text, "Because %s:\n  %s\n\n", reason, strings.Join(skipped[reason], "\n  "))
	}
	a.report(diag.Warnf(skippedSummary, "%s%s", &text, skippedRemedy))
}
