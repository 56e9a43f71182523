// Package command is the command line of loam-worker. Loam's own has plan, apply, destroy and attach.
package command

import (
	"context"
	"errors"
	"flag"
	"os"
	"strconv"

	"loam/internal/cli"
	"loam/internal/diag"
	"loam/internal/estate/layout"
	"loam/internal/host"
	"loam/workers/internal/client"
	"loam/workers/internal/flow"
	"loam/workers/internal/serve"
)

// Run runs the command that the arguments name, and returns the exit code. It calls enter for -chdir.
func Run(h host.Host, enter func(dir string) error, args []string) int {
	c := &client.Client{Notices: os.Stderr}
	return cli.RunElsewhere(h, enter, "loam-worker", c, []cli.Command{serveCommand(), cancelCommand(c)}, args)
}

type action = func(context.Context, host.Host, []string) diag.List

func serveCommand() cli.Command {
	return cli.Command{
		Name:    "serve",
		Summary: "Run the units of a queue, with this machine's credentials",
		Detail:  "An interrupt lets the units at work end first. A second one exits at once, and other workers take over.",
		Example: "loam-worker serve -queue=production -repository=git@example.com:team/estate.git",
		Setup: func(flags *flag.FlagSet) action {
			options := serve.Options{Queue: flow.DefaultQueue}
			const usage = "Run the roots whose queue in loam.hcl is `NAME`. Those without one have \"default\"."
			flags.Func("queue", usage, func(name string) error {
				if options.Queue = name; !layout.IsQueue(name) {
					return errors.New("it must be " + layout.QueueForm)
				}
				return nil
			})
			list := func(values *[]string) func(string) error {
				return func(text string) error {
					if *values = append(*values, text); text == "" {
						return errors.New("it cannot be empty")
					}
					return nil
				}
			}
			flags.Func("repository", "Take work for the Git repository at `ADDRESS`. Repeatable.", list(&options.Repositories))
			flags.Func("allow-policy", "Let -policy name `PROGRAM`, which is not in the repository. Repeatable.", list(&options.Policies))
			flags.StringVar(&options.Dir, "dir", "", "Keep the checkouts in `FOLDER`, and not among the user's caches.")
			flags.Func("root-parallelism", "Work on at most `N` roots of each repository at once.", func(text string) (err error) {
				if options.UnitsAtOnce, err = strconv.Atoi(text); err != nil || options.UnitsAtOnce < 1 || options.UnitsAtOnce > 1000 {
					return errors.New("it must be a whole number from 1 to 1000")
				}
				return nil
			})
			return func(ctx context.Context, h host.Host, _ []string) diag.List {
				return serve.Serve(ctx, h, options, os.Stderr)
			}
		},
	}
}

func cancelCommand(c *client.Client) cli.Command {
	return cli.Command{
		Name:    "cancel",
		Args:    "RUN",
		Summary: "Stop a run, as Ctrl-C does",
		Example: "loam-worker cancel 20260102-150405-k7vq2mzd",
		Setup: func(*flag.FlagSet) action {
			return func(ctx context.Context, h host.Host, args []string) diag.List { return c.Cancel(ctx, h, args[0]) }
		},
	}
}
