// Package flow is all that Temporal knows of a run: two workflows, their queues, and the heartbeats.
//
// A run is a workflow whose one long activity, the conductor, runs Loam's own estate code. Each unit that this asks for is a
// workflow too, with an ID that follows from the root and its count. So no history grows with the estate, none holds more than names,
// and a conductor that starts afresh finds each unit again instead of repeating it.
package flow

import (
	"crypto/sha256"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"loam/workers/internal/wire"
)

// The names of the workflows and activities.
const (
	RunName, UnitName                  = "loam run", "loam unit"
	ConductName, PerformName, TidyName = "conduct", "perform", "tidy up"
)

// DefaultQueue takes the roots that name none.
const DefaultQueue = "default"

// RunQueue is the task queue of a repository's runs, which all its workers serve.
func RunQueue(repository string) string {
	return fmt.Sprintf("loam@%.6x", sha256.Sum256([]byte(repository)))
}

// UnitQueue is the task queue of a repository's units. So a worker is never offered those of another.
func UnitQueue(repository, queue string) string { return RunQueue(repository) + "/" + queue }

// RunTicket is the input of a run.
type RunTicket struct {
	Run         wire.RunID
	Patience    time.Duration
	IsCancelled bool // so nothing more begins
}

// UnitTicket is the input of a unit.
type UnitTicket struct {
	Unit     wire.UnitID
	Queue    string // of its activity
	Patience time.Duration
}

// mostTries ends a unit that kills each worker that takes it, and a run whose depot has gone.
const mostTries, mostConductors = 20, 100

func activityOptions(patience time.Duration, tries int32) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		StartToCloseTimeout: 365 * 24 * time.Hour, HeartbeatTimeout: patience, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{BackoffCoefficient: 1.5, MaximumInterval: 30 * time.Second, MaximumAttempts: tries},
	}
}

// concluded is the type of the failure of a run whose feed has its end.
const concluded = "errors"

// Run is the workflow of a run. It fails if the run has errors, which only its feed tells.
func Run(ctx workflow.Context, ticket RunTicket) error {
	ctx = workflow.WithActivityOptions(ctx, activityOptions(ticket.Patience, mostConductors))
	regardless, _ := workflow.NewDisconnectedContext(ctx)
	var succeeded bool
	err := workflow.ExecuteActivity(ctx, ConductName, ticket).Get(regardless, &succeeded)
	if ticket.IsCancelled = ctx.Err() != nil; err != nil && ticket.IsCancelled { // no conductor has seen the units to their end
		err = workflow.ExecuteActivity(regardless, ConductName, ticket).Get(regardless, &succeeded)
	}
	if err != nil {
		return err
	}
	tidying := workflow.WithActivityOptions(regardless, activityOptions(ticket.Patience, 3))
	_ = workflow.ExecuteActivity(tidying, TidyName, ticket).Get(regardless, nil) // the history shows a failure, and the run stands
	switch {
	case succeeded:
		return nil
	case ticket.IsCancelled:
		return ctx.Err()
	}
	return temporal.NewApplicationError("it has errors, which loam-worker attach shows", concluded)
}

// Unit is the workflow of a unit. It names the result that counts. Any worker of the repository runs it, and only the activity needs one
// of the root's queue. So it can be cancelled while that has none.
func Unit(ctx workflow.Context, ticket UnitTicket) (result wire.Item[wire.Result], err error) {
	ctx = workflow.WithActivityOptions(ctx, activityOptions(ticket.Patience, mostTries))
	err = workflow.ExecuteActivity(workflow.WithTaskQueue(ctx, ticket.Queue), PerformName, ticket).Get(ctx, &result)
	return result, err
}
