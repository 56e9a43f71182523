// Package client starts runs, follows them, and passes on their questions.
package client

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"loam/internal/cli"
	"loam/internal/diag"
	"loam/internal/estate"
	"loam/internal/estate/layout"
	"loam/internal/host"
	"loam/internal/host/textfile"
	"loam/internal/project"
	"loam/internal/state/backend"
	"loam/workers/internal/checkout"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// Client is the cli.Elsewhere of loam-worker. It serves one command.
type Client struct {
	Notices io.Writer // for what concerns the run, and not the estate

	commit, repository string
	detach             bool
	patience           time.Duration
	link               flow.Link
}

// Flags implements cli.Elsewhere.
func (c *Client) Flags(flags *flag.FlagSet) {
	nonEmpty := func(value *string) func(string) error {
		return func(text string) error {
			if *value = text; text == "" {
				return errors.New("it cannot be empty")
			}
			return nil
		}
	}
	flags.Func("commit", "Run the estate at `GIT_REF`, whatever this folder holds. The default is HEAD, if nothing differs from it.",
		nonEmpty(&c.commit))
	flags.Func("repository", "Use the workers that serve `ADDRESS`. The default is that of origin.", nonEmpty(&c.repository))
	flags.BoolVar(&c.detach, "detach", false, "Only start the run, and print its name for attach.")
	c.patience = 30 * time.Second
	const usage = "Take a worker for dead once it is silent for `DURATION`. The default is 30s."
	flags.Func("worker-timeout", usage, func(text string) (err error) {
		if c.patience, err = time.ParseDuration(text); err != nil || c.patience < time.Second {
			return errors.New("it must be a duration of at least 1s")
		}
		return nil
	})
}

func (c *Client) dial(ctx context.Context, h host.Host) (diags diag.List) {
	if c.link.Temporal == nil {
		c.link, diags = flow.Dial(ctx, h, io.Discard)
	}
	return diags
}

// Start implements cli.Elsewhere.
func (c *Client) Start(ctx context.Context, options estate.Options, order cli.Order) (string, bool, diag.List) {
	settings, diags := c.settingsOf(ctx, options)
	if diags == nil {
		diags = c.dial(ctx, options.Host)
	}
	if diags != nil {
		return "", false, diags
	}
	run := settings.Run
	if err := errors.Join(run.Settings().Create(ctx, c.link.Depot, settings), run.Order().Create(ctx, c.link.Depot, order)); err != nil {
		return "", false, diag.FromError("The workers' store cannot be used", err)
	}
	if err := c.link.StartRun(context.WithoutCancel(ctx), settings); err != nil {
		return "", false, diag.Errorf("Failed to start the run",
			"%s.\n\nIf Temporal has taken it all the same, \"loam-worker attach %s\" finds it.", err, run)
	}
	fmt.Fprintf(c.Notices, "Started at %.12s of %s. To follow it again, run:\n  loam-worker attach %s\n",
		settings.Commit, settings.Repository, run)
	if c.detach {
		options.Console.Line(string(run))
	} else if !c.link.IsServed(ctx, flow.RunQueue(settings.Repository)) {
		fmt.Fprintf(c.Notices, "No worker serves %s. The run waits for one.\n", settings.Repository)
	}
	return string(run), !c.detach, nil
}

func (c *Client) settingsOf(ctx context.Context, options estate.Options) (s wire.Settings, diags diag.List) {
	if options.Unlocked {
		return s, diag.Errorf("Incompatible options",
			"Workers do not take -lock=false: only the lock keeps one that is thought dead from writing a state.")
	}
	s = wire.Settings{
		Run: wire.NewRunID(), Encryption: wire.EncryptionOf(options.Host),
		User: backend.NewLockInfo("", "").Who, Choice: options.Choice, RootsAtOnce: options.RootsAtOnce, Patience: c.patience,
		Parallelism: options.Parallelism.Values(), LockTimeout: options.LockTimeout, Command: options.Command,
		Environment: slices.DeleteFunc(options.Host.Environ(), func(pair string) bool { return !wire.IsPassedOn(pair) }),
	}
	for _, a := range options.Assignments {
		if s.Assignments = append(s.Assignments, wire.Assignment{Text: a.Text}); a.IsFile {
			content, err := textfile.Read(options.Host.Path(a.Text))
			if err != nil {
				return s, diag.FromError("Invalid -var-file option", options.Host.AsGiven(a.Text, err))
			}
			s.Assignments[len(s.Assignments)-1].Content = new(string(content))
		}
	}
	local, err := c.locate(ctx, options.Host, &s)
	if err != nil || c.commit != "" {
		return s, diag.FromError("Cannot tell the workers what to fetch", err)
	}
	return s, checkCommitted(ctx, local, options.Options)
}

// locate adds the repository and the commits to the settings.
func (c *Client) locate(ctx context.Context, h host.Host, s *wire.Settings) (local checkout.Local, err error) {
	if local, err = checkout.Here(ctx, h); err != nil {
		return local, err
	}
	repository, err := local.Origin(ctx)
	if c.repository != "" {
		repository, err = checkout.At(h, c.repository)
	}
	if s.Dir, s.Repository = local.Dir, repository.Identity; err == nil {
		s.Commit, err = local.Commit(ctx, cmp.Or(c.commit, "HEAD"))
	}
	if since := s.Choice.Since; since != nil && err == nil {
		s.Choice.Since = new("")
		*s.Choice.Since, err = local.Commit(ctx, *since)
	}
	return local, err
}

// checkCommitted refuses a folder in which "loam plan -all" would see what the workers cannot.
func checkCommitted(ctx context.Context, local checkout.Local, options project.Options) diag.List {
	const remedy = "To run the commit as it is, add -commit=HEAD."
	paths, err := local.Uncommitted(ctx)
	if err != nil {
		return diag.FromError("Cannot tell the workers what to fetch", err)
	} else if paths != nil {
		return diag.Errorf("The folder differs from its commit", "Workers see only what is committed, and so none of this:\n%s\n\n"+
			"Commit and push it, or give variables with -var-file. %s", listed(paths), remedy)
	}
	found, diags := layout.Find(options)
	if diags.HasErrors() {
		return diags
	}
	if names := found.SteeredByDataDirs(ctx); names != nil {
		return diag.Errorf("The folder differs from its commit", "An init or a workspace select in this folder has given these roots "+
			"another state than workers would use:\n%s\n\nGive that as backend_config or workspace in loam.hcl. %s", listed(names), remedy)
	}
	return nil
}

func listed(names []string) string {
	const most = 10
	text := "  - " + strings.Join(names[:min(len(names), most)], "\n  - ")
	if len(names) > most {
		text += fmt.Sprintf("\n  and %d more", len(names)-most)
	}
	return text
}
