package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"loam/internal/cli"
	"loam/internal/diag"
	"loam/internal/estate"
	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// Follow implements cli.Elsewhere.
func (c *Client) Follow(ctx context.Context, options estate.Options, name string) (cli.Order, estate.Result, diag.List) {
	run, diags := c.find(ctx, options.Host, name)
	if diags != nil {
		return cli.Order{}, estate.Result{}, diags
	}
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	cancelled, taken := context.WithCancel(following)
	defer taken()
	go func() {
		select {
		case <-following.Done():
		case <-ctx.Done():
			err := c.link.Cancel(following, flow.WorkflowOf(run))
			if err == nil {
				taken()
			} else if !errors.Is(err, fs.ErrNotExist) && following.Err() == nil {
				fmt.Fprintf(c.Notices, "The run could not be cancelled: %s. Try again with:\n  loam-worker cancel %s\n", err, run)
			}
		}
	}()
	running, ended := context.WithCancelCause(following)
	go func() { ended(c.link.AwaitRun(following, run)) }()
	f := &follower{Client: c, run: run, screen: newScreen(options), running: running, interrupted: ctx, cancelled: cancelled}
	end, diags := f.follow(following)
	return end.Order, end.Result, append(end.Diagnostics, diags...)
}

func (c *Client) find(ctx context.Context, h host.Host, name string) (wire.RunID, diag.List) {
	if run := wire.RunID(name); run.IsValid() {
		return run, c.dial(ctx, h)
	}
	return "", diag.Errorf("Invalid name of a run",
		"%q is none. A run prints its name when it starts, and Temporal lists it as a workflow, behind \"loam/\".", name)
}

// Cancel does to a run what Ctrl-C does, and does not wait for its end.
func (c *Client) Cancel(ctx context.Context, h host.Host, name string) diag.List {
	run, diags := c.find(ctx, h, name)
	if diags != nil {
		return diags
	}
	if err := c.link.Cancel(ctx, flow.WorkflowOf(run)); errors.Is(err, fs.ErrNotExist) {
		return noSuchRun(run)
	} else if err != nil {
		return diag.FromError("Failed to cancel the run", err)
	}
	fmt.Fprintf(c.Notices, "The run stops once the operations under way have ended. To see that, run:\n  loam-worker attach %s\n", run)
	return nil
}

func noSuchRun(run wire.RunID) diag.List {
	return diag.Errorf("No such run", "Temporal knows no run %s. Check its name, TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE.", run)
}

// follower reads one run's feed.
type follower struct {
	*Client
	run         wire.RunID
	screen      *screen
	running     context.Context // ends with the workflow, and has the reason for its cause
	interrupted context.Context
	cancelled   context.Context // ends once Temporal has taken the cancellation
	question    *wire.Message   // shown to nobody yet
}

// follow has no end beside an error.
func (f *follower) follow(ctx context.Context) (wire.End, diag.List) {
	heard := time.Now()
	for number := 0; ; {
		hadEnded := f.running.Err() != nil
		page, err := f.run.Page(number).Read(ctx, f.link.Depot)
		switch {
		case err == nil:
			number, heard = number+1, time.Now()
			if end, diags := f.take(ctx, page); end != nil || diags != nil {
				return *cmp.Or(end, &wire.End{}), diags
			}
		case !errors.Is(err, fs.ErrNotExist):
			return wire.End{}, f.lost(err)
		case hadEnded:
			return wire.End{}, f.failure()
		case number == 0 && f.cancelled.Err() != nil && time.Since(heard) > 5*time.Second:
			return wire.End{}, diag.Errorf("Operation cancelled", "No worker has begun the run. It is cancelled, so none will.")
		case f.question != nil:
			if diags := f.ask(ctx); diags != nil {
				return wire.End{}, diags
			}
		default:
			flow.Pause(f.running, min(50*time.Millisecond+time.Since(heard)/20, time.Second))
		}
	}
}

func (f *follower) take(ctx context.Context, page wire.Page) (*wire.End, diag.List) {
	for _, m := range page.Messages {
		isNew, err := f.screen.isNew(page.Try, m)
		switch {
		case err != nil:
			return nil, f.lost(err)
		case m.End != nil:
			return m.End, nil
		case !isNew:
		case m.Question != nil:
			f.question = &m
			f.showAnswer(ctx)
		case m.Notice != "":
			fmt.Fprintln(f.Notices, m.Notice)
		default:
			f.screen.show(m)
		}
	}
	return nil, nil
}

func (f *follower) lost(err error) diag.List {
	return diag.Errorf("Failed to follow the run",
		"%s.\n\nThe run is not cancelled, and goes on as far as the workers reach the store. "+
			"To follow it again, run:\n  loam-worker attach %s", err, f.run)
}

// failure says why a workflow has ended without a last message.
func (f *follower) failure() diag.List {
	cause := context.Cause(f.running)
	if errors.Is(cause, fs.ErrNotExist) {
		return noSuchRun(f.run)
	} else if failure := flow.FailureOf(cause); failure != "" && !flow.HasConcluded(cause) {
		return diag.Errorf("The run has failed", "It could not go on, because %s.\n\nThe units that were at work finish, "+
			"and every result is recorded. Run the command again.", failure)
	}
	return diag.Errorf("The run's feed is missing",
		"Run %s has ended, but this store does not say how. It may have been deleted; or check LOAM_WORKER_STORE.", f.run)
}

// showAnswer reports whether the question has one.
func (f *follower) showAnswer(ctx context.Context) bool {
	answer, err := f.run.Answer(*f.question.Question).Read(ctx, f.link.Depot)
	if err == nil {
		asked := strings.TrimSpace(f.question.Question.Text)
		f.screen.consoleOf(*f.question).Quote(fmt.Sprintf("\n%s\n  %s has answered %q.", asked, answer.User, answer.Text))
		f.question = nil
	}
	return err == nil
}

// ask leaves a run waiting for an approval that nobody here can give. What a root asks has a refusal for its default.
func (f *follower) ask(ctx context.Context) diag.List {
	if f.showAnswer(ctx) {
		return nil
	}
	m := *f.question
	asking, stop := context.WithCancel(f.running)
	defer stop()
	defer context.AfterFunc(f.interrupted, stop)()
	go func() { // another client may answer
		for flow.Pause(asking, time.Second) {
			if _, err := f.run.Answer(*m.Question).Read(asking, f.link.Depot); err == nil {
				stop()
			}
		}
	}()
	text, err := f.screen.consoleOf(m).Ask(asking, m.Question.Question)
	if err != nil && asking.Err() != nil {
		f.showAnswer(ctx)
		f.question = nil
		return nil
	} else if err != nil && m.Root == "" {
		return diag.Errorf("Approval needed", "Loam could not ask for approval (%s). The run waits for one, and holds no lock. "+
			"To give it, or to end the run:\n  loam-worker attach %s\n  loam-worker cancel %[2]s", err, f.run)
	}
	err = f.run.Answer(*m.Question).Create(ctx, f.link.Depot, wire.Answer{Text: text, User: backend.NewLockInfo("", "").Who})
	if errors.Is(err, fs.ErrExist) {
		fmt.Fprintln(f.Notices, "Another answer came first, so this one does not count.")
		f.showAnswer(ctx)
	} else if err != nil {
		return f.lost(err)
	}
	f.question = nil
	return nil
}
