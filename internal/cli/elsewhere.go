package cli

import (
	"context"
	"flag"
	"io"
	"strings"

	"github.com/hashicorp/go-hclog"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/estate"
	"loam/internal/host"
)

// program is the binary that a session runs in.
type program struct {
	name, about string
	commands    commandList
	main        []string  // the commands that help lists first
	Elsewhere   Elsewhere // nil for Loam itself
}

func loam() program {
	return program{
		name: "loam", about: "Loam plans and applies Terraform and OpenTofu configurations.",
		commands: commands(), main: []string{"init", "validate", "plan", "apply", "destroy"},
	}
}

// Elsewhere has the orders of an estate carried out on other machines.
type Elsewhere interface {
	// Flags declares its own flags for plan, apply and destroy.
	Flags(*flag.FlagSet)
	// Start returns the name of a run that has begun, and whether this command is to follow it.
	Start(context.Context, estate.Options, Order) (run string, follows bool, diags diag.List)
	// Follow shows a run from its start, and passes its questions on. The end of the context cancels the run.
	// The order is the zero value where the run could not be followed to its end.
	Follow(ctx context.Context, options estate.Options, run string) (Order, estate.Result, diag.List)
}

// Command is one that another program adds. Its fields are those of command.
type Command struct {
	Name, Args, Summary, Detail, Example string
	Setup                                func(*flag.FlagSet) func(ctx context.Context, h host.Host, args []string) diag.List
}

// RunElsewhere is Run for a program whose plan, apply and destroy are Loam's with -all, but are carried out elsewhere.
func RunElsewhere(h host.Host, enter func(dir string) error, name string, elsewhere Elsewhere, own []Command, args []string) int {
	p := program{
		name: name, about: "It plans and applies the roots of an estate on many machines.", Elsewhere: elsewhere,
		commands: commandList{attachCommand(), versionCommand()}, main: []string{"plan", "apply", "destroy"},
	}
	for _, c := range []command{planCommand(), applyCommand(), destroyCommand()} {
		usual := c.setup
		c.setup = func(s *session, flags *flag.FlagSet) action {
			run := usual(s, flags)
			elsewhere.Flags(flags)
			flags.Lookup("all").Usage = ""
			return func(ctx context.Context, args []string) diag.List {
				s.all = true
				return run(ctx, args)
			}
		}
		p.commands = append(p.commands, c)
	}
	for i, c := range p.commands {
		renamed := strings.NewReplacer("loam ", name+" ")
		p.commands[i].detail, p.commands[i].example = renamed.Replace(c.detail), renamed.Replace(c.example)
	}
	for _, c := range own {
		setup := func(s *session, flags *flag.FlagSet) action {
			run := c.Setup(flags)
			return func(ctx context.Context, args []string) diag.List { return run(ctx, s.Host, args) }
		}
		p.commands = append(p.commands, command{c.Name, c.Args, c.Summary, c.Detail, c.Example, setup})
	}
	return newSession(h, p).run(enter, args)
}

func attachCommand() command {
	return command{
		name:    "attach",
		args:    "RUN",
		summary: "Follow a run again, and answer its question",
		detail:  "It shows the run from its start, and ends as the command that began it would have. Ctrl-C cancels the run.",
		example: "loam attach 20260102-150405-k7vq2mzd",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.streamFlag(flags)
			s.inputFlag(flags)
			s.warningsFlag(flags)
			flags.BoolVar(&s.concise, "concise", false, "Show one line for each change.")
			out := flags.String("out", "", "Save the plan to `FILE`, if the run is a plan that was given -out. It holds secrets.")
			return func(ctx context.Context, args []string) diag.List {
				return s.follow(ctx, s.estateSettings(), args[0], *out)
			}
		},
	}
}

func (s *session) follow(ctx context.Context, options estate.Options, run, out string) diag.List {
	order, result, diags := s.program.Elsewhere.Follow(ctx, options, run)
	if out != "" && !order.Saves && !diags.HasErrors() {
		diags = append(diags, diag.Errorf("There is no plan to save", "The run is no plan that was given -out.")...)
	}
	if out == "" && result.File != nil && !diags.HasErrors() {
		diags = append(diags, diag.Warnf("The run has a plan file", "To get it, run:\n  %s attach -out=FILE %s", s.program.name, run)...)
	}
	return s.conclude(order, out, result, diags)
}

// Loggers returns Loam's log and that of providers, as the environment asks for them. The mask hides what it learns from both.
func Loggers(h host.Host, stderr io.Writer, mask *addr.Mask) (core, providers hclog.Logger) {
	core = newLogger(h, stderr, mask)
	return core, providerLogger(h, core)
}
