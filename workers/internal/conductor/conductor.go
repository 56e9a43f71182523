// Package conductor runs Loam's estate code for a run, with each root's work sent to the workers.
//
// It keeps nothing of its own. After a crash another conductor runs the same code from the start, and is given the units' results
// and the answers from the depot until it has caught up. The law: it sends each root the same requests again, or it stops the run.
package conductor

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"go.temporal.io/sdk/activity"

	"loam/internal/addr"
	"loam/internal/cli"
	"loam/internal/diag"
	"loam/internal/estate"
	"loam/workers/internal/checkout"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// Worker conducts the runs of one repository.
type Worker struct {
	flow.Link
	Copies checkout.Copies
	Tell   func(format string, args ...any)
}

// conductor is one try at one run.
type conductor struct {
	flow.Link
	run      wire.RunID
	settings wire.Settings

	life      context.Context // ends when this try gives up, which leaves the units to the next
	giveUp    context.CancelCauseFunc
	cancelled context.Context // ends when no more is to begin
	cancel    context.CancelFunc

	feed  *feed
	whole *wire.Console
	asked int // the questions so far

	mu      sync.Mutex
	counts  map[string]int // of each root's units
	calls   map[wire.UnitID]*relay
	members map[string]*member // the last of each root
	checked map[string]bool    // the queues
}

// mostUnits is the default bound of the units that are queued or at work. The workers' own bounds say how many of them are.
const mostUnits = 256

var errStopping = errors.New("the worker is stopping")

// Conduct is the activity of a run. It reports whether that has ended without errors.
func (w *Worker) Conduct(ctx context.Context, ticket flow.RunTicket) (succeeded bool, err error) {
	if !ticket.Run.IsValid() {
		return false, flow.ForTemporal(fs.ErrNotExist)
	}
	pulse := w.Beat(ctx, ticket.Run)
	defer pulse.Stop()
	w.Tell("%s: conduct, try %d", ticket.Run, pulse.Try)
	c := &conductor{
		Link: w.Link, run: ticket.Run,
		counts: map[string]int{}, calls: map[wire.UnitID]*relay{}, members: map[string]*member{}, checked: map[string]bool{},
	}
	c.life, c.giveUp = context.WithCancelCause(pulse.Superseded)
	defer c.giveUp(nil)
	c.cancelled, c.cancel = context.WithCancel(context.Background())
	defer c.cancel()
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			c.giveUp(errStopping)
		case <-c.life.Done():
		}
	}()
	if c.settings, err = c.run.Settings().Read(c.life, c.Depot); err != nil {
		return false, flow.ForTemporal(err)
	}
	order, err := c.run.Order().Read(c.life, c.Depot)
	if err == nil {
		c.feed, err = openFeed(c.life, c.Depot, c.run, c.giveUp)
	}
	if err != nil {
		return false, flow.ForTemporal(err)
	}
	end := c.conduct(w.Copies, order, pulse.Cancelled, ticket.IsCancelled)
	c.note(c.run.Ended())
	if c.feed.close(wire.Message{End: &end}); c.life.Err() != nil {
		return false, flow.ForTemporal(context.Cause(c.life))
	}
	return !end.Diagnostics.HasErrors() && !end.Result.Declined, nil
}

// conduct does the job. Where the run was cancelled before, the estate is not told, so that it goes through all the units that began.
func (c *conductor) conduct(copies checkout.Copies, order cli.Order, cancelled context.Context, wasCancelled bool) (end wire.End) {
	job := order.Job
	end.Order = cli.Order{DetailedExitCode: order.DetailedExitCode, SuppressForgetErrors: order.SuppressForgetErrors}
	end.Order.Applies, end.Order.Saves = job.Applies, job.Saves
	if job.Saved == nil {
		end.Order.Mode = job.Mode
	}
	ctx, interrupt := context.WithCancel(c.life)
	defer interrupt()
	if wasCancelled {
		c.stop()
	} else {
		defer context.AfterFunc(cancelled, func() { interrupt(); c.stop() })()
	}
	c.whole = &wire.Console{Mask: &addr.Mask{}, Send: c.feed.send, Answerer: c.ask}
	_, options, diags := c.settings.Open(ctx, c.Depot, copies)
	if diags == nil {
		options.Console, options.Mask, options.Screen, options.Site = c.whole, c.whole.Mask, screen{c}, &site{conductor: c}
		if options.RootsAtOnce == 0 && !options.Parallelism.IsCapped() {
			options.RootsAtOnce = mostUnits
		}
		go c.watchLive()
		e := estate.Open(options)
		end.Result, diags = e.Do(ctx, job)
		diags = append(diags, e.Close()...)
	}
	if wasCancelled {
		diags = estate.Interrupted()
	}
	end.Diagnostics = c.whole.Quoted(diag.Distinct(diags))
	return end
}

// stop lets nothing more begin, and interrupts the units at work.
func (c *conductor) stop() {
	c.cancel()
	c.note(c.run.Cancelled())
}

// note writes an item that says something by being there, unless this try has given up.
func (c *conductor) note(item wire.Item[bool]) {
	if c.life.Err() != nil {
		return
	}
	if err := item.Create(c.life, c.Depot, true); err != nil && !errors.Is(err, fs.ErrExist) {
		c.giveUp(err)
	}
}

// Tidy is the activity that deletes a run's plans and variables.
func (w *Worker) Tidy(ctx context.Context, ticket flow.RunTicket) error {
	if !ticket.Run.IsValid() {
		return nil
	}
	defer w.Beat(ctx, ticket.Run).Stop()
	return w.Depot.RemoveAll(ctx, ticket.Run.Work())
}
