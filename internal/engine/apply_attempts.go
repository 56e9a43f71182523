package engine

import (
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
)

// attempts lists the operations that were begun, and that are there to change something.
func (a *applier) attempts(schedule *order.Schedule, results []result) (attempts []plan.Attempt) {
	for index, op := range schedule.Ops {
		attempt := plan.Attempt{Change: op.Change, Destroys: op.Kind == order.Destroy, Failed: results[index] == opFailed}
		switch {
		case results[index] == notStarted:
		case op.Kind == order.Invoke:
			attempts = append(attempts, plan.Attempt{Invocation: op.Invocation, Failed: attempt.Failed})
		case op.Kind == order.Destroy || op.Kind == order.Forget:
			attempts = append(attempts, attempt)
		case op.Kind == order.Make && (op.Change.Action.Creates() || op.Change.Action == plan.Update):
			attempt.Schema = a.schemas.Resource(op.Change.Provider.Provider, op.Change.Addr.Resource)
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}
