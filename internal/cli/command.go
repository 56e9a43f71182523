package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"loam/internal/diag"
)

// command describes one command. Help, completion and suggestions are all derived from it.
type command struct {
	name    string // "plan", or "state mv"
	args    string // what follows the options: "ADDRESS ID", "[PLAN]", "ADDRESS..."; their number is checked
	summary string // one line, without a full stop
	detail  string // optional paragraphs for the command's help
	example string

	// setup declares the flags and returns what to run once they are parsed. It has no other effect.
	// A flag's usage text names its value in backquotes. Where setup is nil, the command only groups others.
	setup func(s *session, flags *flag.FlagSet) action
}

// action does a command's work. What it returns is shown, and an error makes the exit code 1.
type action func(ctx context.Context, args []string) diag.List

// commandList is the commands of a program.
type commandList []command

// find returns the command with the longest name that the words start with, and the words after it.
func (all commandList) find(words []string) (command, []string, bool) {
	for length := min(2, len(words)); length > 0; length-- {
		name := strings.Join(words[:length], " ")
		if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
			return all[i], words[length:], true
		}
	}
	return command{}, words, false
}

// below returns the commands directly below a group; below "" stand the top-level ones.
func (all commandList) below(group string) []command {
	return slices.DeleteFunc(slices.Clone(all), func(c command) bool { return c.group() != group })
}

func (c command) group() string { return c.name[:max(0, strings.LastIndex(c.name, " "))] }

func (c command) word() string { return c.name[strings.LastIndex(c.name, " ")+1:] }

func wordsOf(list []command) []string {
	words := make([]string, len(list))
	for i, c := range list {
		words[i] = c.word()
	}
	return words
}

// prepare declares the command's flags on a new set.
func (c command) prepare(s *session) (*flag.FlagSet, action) {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&s.noColor, "no-color", s.noColor, "Print no colours.")
	if c.setup == nil {
		return flags, nil
	}
	run, refusals := c.setup(s, flags), c.refuseFlags(flags)
	return flags, func(ctx context.Context, args []string) diag.List {
		if diags := refusals(); diags != nil {
			return diags
		}
		return run(ctx, args)
	}
}

// parse reads the flags, and checks the number of the arguments after them.
func (c command) parse(program string, flags *flag.FlagSet, args []string) diag.List {
	misuse := func(summary, detail string) diag.List {
		return diag.Errorf(summary, "%s\n\nFor help, run:\n  %s %s -help", detail, program, c.name)
	}
	if err := flags.Parse(args); err != nil {
		hint := ""
		if _, name, unknown := strings.Cut(err.Error(), "not defined: "); unknown {
			hint = diag.Suggest(name, flagNames(flags))
		}
		return misuse("Failed to parse command-line flags", err.Error()+"."+hint)
	}
	names := strings.Fields(c.args)
	required := len(names) - strings.Count(c.args, "[")
	switch {
	case flags.NArg() < required:
		return misuse("Too few command line arguments", fmt.Sprintf("The command needs %s.", c.args))
	case flags.NArg() <= len(names) || strings.Contains(c.args, "..."):
		return nil
	case strings.HasPrefix(flags.Arg(len(names)), "-"):
		return misuse("Too many command line arguments", "Options must come before the other arguments.")
	case len(names) == 0:
		return misuse("Too many command line arguments",
			"The command takes only options. To work in another folder, use the global -chdir option.")
	default:
		return misuse("Too many command line arguments", fmt.Sprintf("The command takes only %s.", c.args))
	}
}

func flagNames(flags *flag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
	return names
}
