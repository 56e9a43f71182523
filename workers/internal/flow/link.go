package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/workers/internal/depot"
	"loam/workers/internal/wire"
)

// Link is a process's way to the others.
type Link struct {
	Temporal client.Client
	Depot    *depot.Depot
}

// Dial follows Temporal's standard variables and configuration file. The SDK's warnings go to the writer.
func Dial(ctx context.Context, h host.Host, warnings io.Writer) (link Link, diags diag.List) {
	var err error
	if link.Depot, err = depot.Open(ctx, h); err != nil {
		return link, diag.FromError("The workers' store cannot be used", err)
	}
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: h})
	if err != nil {
		return link, diag.FromError("Invalid settings for Temporal", err)
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(warnings, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if link.Temporal, err = client.DialContext(ctx, options); err != nil {
		return link, diag.Errorf("Temporal cannot be reached",
			"%s.\n\nCheck TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS variables.", err)
	}
	return link, nil
}

// WorkflowOf returns the ID of a run's workflow.
func WorkflowOf(run wire.RunID) string { return "loam/" + string(run) }

// start begins a workflow, unless one with the ID has ever been begun.
func start[Ticket RunTicket | UnitTicket](ctx context.Context, l Link, id, queue, name string, ticket Ticket) error {
	_, err := l.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: queue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, name, ticket)
	return err
}

// StartRun begins a run whose settings and order are in the depot.
func (l Link) StartRun(ctx context.Context, s wire.Settings) error {
	return start(ctx, l, WorkflowOf(s.Run), RunQueue(s.Repository), RunName, RunTicket{Run: s.Run, Patience: s.Patience})
}

// Cancel asks a workflow to stop. It fails with fs.ErrNotExist if there is none.
func (l Link) Cancel(ctx context.Context, id string) error {
	return missing(l.Temporal.CancelWorkflow(ctx, id, ""))
}

func missing(err error) error {
	if _, ok := errors.AsType[*serviceerror.NotFound](err); ok {
		return fs.ErrNotExist
	}
	return err
}

// Call is a unit as Temporal knows it.
type Call struct {
	Link
	UnitTicket
	Repository, Task string
}

func (c Call) id() string {
	return fmt.Sprintf("%s/%.500s/%d-%s", WorkflowOf(c.Unit.Run), c.Unit.Root, c.Unit.Number, c.Task)
}

// Await starts the unit, unless that has been done or the run is cancelled, and waits for its end. A cancellation is passed on.
// It outlasts a server that is down or busy, since a conductor that gave up would bring it all its requests again.
// An error says nothing of the unit.
func (c Call) Await(ctx, cancelled context.Context) (wire.Verdict, error) {
	for {
		if verdict, err := c.await(ctx, cancelled); !mayPass(err) || !Pause(ctx, time.Second) {
			return verdict, err
		}
	}
}

func mayPass(err error) bool {
	passing := []codes.Code{codes.DeadlineExceeded, codes.Unavailable, codes.ResourceExhausted}
	return errors.Is(err, context.DeadlineExceeded) || slices.Contains(passing, serviceerror.ToStatus(err).Code())
}

func (c Call) await(ctx, cancelled context.Context) (verdict wire.Verdict, err error) {
	if cancelled.Err() == nil {
		if err := start(ctx, c.Link, c.id(), RunQueue(c.Repository), UnitName, c.UnitTicket); err != nil {
			return verdict, err
		}
	}
	defer context.AfterFunc(cancelled, func() {
		for err := c.Cancel(ctx, c.id()); err != nil && !errors.Is(err, fs.ErrNotExist) && Pause(ctx, time.Second); {
			err = c.Cancel(ctx, c.id())
		}
	})()
	err = c.Temporal.GetWorkflow(ctx, c.id(), "").Get(ctx, &verdict.Result)
	if temporal.IsCanceledError(err) || cancelled.Err() != nil && errors.Is(missing(err), fs.ErrNotExist) {
		return verdict, nil
	} else if verdict.Failure = FailureOf(err); verdict.Failure != "" {
		return verdict, nil
	}
	return verdict, err
}

// FailureOf says why a workflow has failed, or gives "" for an error that only kept the caller from learning how it ends.
func FailureOf(err error) string {
	ended, ok := errors.AsType[*temporal.WorkflowExecutionError](err)
	if !ok {
		return ""
	}
	if cause, ok := errors.AsType[*temporal.ApplicationError](ended); ok {
		return cause.Message()
	} else if temporal.IsTimeoutError(ended) {
		return "its worker has stopped answering"
	}
	return "it was " + ended.Unwrap().Error() + " in Temporal"
}

// AwaitRun waits for a run's workflow to end, however long the server is down. It fails with fs.ErrNotExist if there is none.
func (l Link) AwaitRun(ctx context.Context, run wire.RunID) error {
	for {
		err := missing(l.Temporal.GetWorkflow(ctx, WorkflowOf(run), "").Get(ctx, nil))
		if err == nil || errors.Is(err, fs.ErrNotExist) || FailureOf(err) != "" || !Pause(ctx, time.Second) {
			return err
		}
	}
}

// HasConcluded reports whether the error is that of a run which has written its end.
func HasConcluded(err error) bool {
	cause, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && cause.Type() == concluded || temporal.IsCanceledError(err)
}

// IsServed reports whether a worker has asked for a queue's work in the last minutes. Where it cannot tell, it says yes.
func (l Link) IsServed(ctx context.Context, queue string) bool {
	described, err := l.Temporal.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return err != nil || len(described.Pollers) > 0
}

// Pause reports whether the time has passed before the context ended.
func Pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
