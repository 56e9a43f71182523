// Package serve is a worker: a process that takes the runs and the units of some repositories from Temporal.
package serve

import (
	"context"
	"errors"
	"io"
	"log"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/workers/internal/checkout"
	"loam/workers/internal/conductor"
	"loam/workers/internal/flow"
	"loam/workers/internal/unit"
)

// Options are the flags of serve.
type Options struct {
	Queue        string
	Repositories []string
	Policies     []string
	Dir          string // for the checkouts; empty for one among the user's caches
	UnitsAtOnce  int    // for each repository; zero for the default
}

// Serve works until the context ends, and then waits for the units that are at work.
func Serve(ctx context.Context, h host.Host, options Options, out io.Writer) diag.List {
	all, diags := options.copies(ctx, h)
	if diags != nil {
		return diags
	}
	link, diags := flow.Dial(ctx, h, out)
	if diags != nil {
		return diags
	}
	defer link.Temporal.Close()
	ctx, fail := context.WithCancelCause(ctx)
	var stopping sync.WaitGroup
	defer stopping.Wait()
	defer fail(nil)
	tell := log.New(out, "", log.LstdFlags).Printf
	for _, copies := range all {
		runs := &conductor.Worker{Link: link, Copies: copies, Tell: tell}
		units := &unit.Worker{Link: link, Copies: copies, Queue: options.Queue, Policies: options.Policies, Log: out, Tell: tell}
		for _, w := range options.workers(runs, units, fail) {
			if err := w.Start(); err != nil {
				return diag.FromError("Failed to start the worker", err)
			}
			stopping.Go(func() {
				<-ctx.Done()
				w.Stop()
			})
		}
		defer func() {
			fail(nil)
			stopping.Wait()
			units.Close()
		}()
		tell("Serving the queue %q of %s.", options.Queue, copies.Identity)
	}
	if <-ctx.Done(); !errors.Is(context.Cause(ctx), context.Canceled) {
		return diag.FromError("Temporal has turned the worker away", context.Cause(ctx))
	}
	return nil
}

// workers returns one for the runs and one for the units, so that a conductor never takes the place of a unit that it waits for.
func (o Options) workers(runs *conductor.Worker, units *unit.Worker, fail func(error)) []worker.Worker {
	settings := worker.Options{
		WorkerStopTimeout: 365 * 24 * time.Hour, OnFatalError: fail,
		StickyScheduleToStartTimeout: time.Second, // the histories are short, so little is gained by waiting for a worker that may be dead
	}
	forRuns := worker.New(runs.Temporal, flow.RunQueue(runs.Copies.Identity), settings)
	forRuns.RegisterWorkflowWithOptions(flow.Run, workflow.RegisterOptions{Name: flow.RunName})
	forRuns.RegisterWorkflowWithOptions(flow.Unit, workflow.RegisterOptions{Name: flow.UnitName})
	forRuns.RegisterActivityWithOptions(runs.Conduct, activity.RegisterOptions{Name: flow.ConductName})
	forRuns.RegisterActivityWithOptions(runs.Tidy, activity.RegisterOptions{Name: flow.TidyName})

	if settings.MaxConcurrentActivityExecutionSize = o.UnitsAtOnce; o.UnitsAtOnce == 0 {
		settings.MaxConcurrentActivityExecutionSize = min(max(runtime.GOMAXPROCS(0), 4), 10) // as for -all
	}
	settings.DisableWorkflowWorker = true
	forUnits := worker.New(units.Temporal, flow.UnitQueue(units.Copies.Identity, o.Queue), settings)
	forUnits.RegisterActivityWithOptions(units.Perform, activity.RegisterOptions{Name: flow.PerformName})
	return []worker.Worker{forRuns, forUnits}
}

// copies makes sure that each repository answers.
func (o Options) copies(ctx context.Context, h host.Host) (all []checkout.Copies, diags diag.List) {
	dir := o.Dir
	if dir == "" && h.CacheDir() != "" {
		dir = filepath.Join(h.CacheDir(), "loam", "worker")
	}
	if dir == "" || o.Repositories == nil {
		return nil, diag.Errorf("Too few options",
			"A worker needs -repository=ADDRESS for each repository that it may run, and -dir=FOLDER if it has no home folder.")
	}
	forRoots := host.New(h.Real(h.Abs(dir)), slices.DeleteFunc(h.Environ(), isWorkersOwn))
	for _, address := range o.Repositories {
		repository, err := checkout.At(h, address)
		copies := checkout.NewCopies(forRoots, repository)
		if err == nil {
			err = copies.Reach(ctx)
		}
		if err != nil {
			return nil, diag.FromError("A repository cannot be fetched", err)
		}
		if !slices.ContainsFunc(all, func(other checkout.Copies) bool { return other.Identity == copies.Identity }) {
			all = append(all, copies)
		}
	}
	return all, nil
}

// isWorkersOwn reports whether no root gets a variable: it is a secret of the workers, or would make a root differ between them.
func isWorkersOwn(pair string) bool {
	return slices.ContainsFunc([]string{"LOAM_WORKER_", "TEMPORAL_", "TF_WORKSPACE=", "TF_DATA_DIR=", "GIT_DIR=", "GIT_WORK_TREE="},
		func(start string) bool { return strings.HasPrefix(pair, start) })
}
