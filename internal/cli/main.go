// Package cli is the command line. A command reads its flags, makes one call to a project, and picks a view.
//
// Each command has one file, and a line in commands.go. A session holds what commands share.
package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/graph"
	"loam/internal/host"
	"loam/internal/view"
)

// The exit codes.
const (
	exitOK             = 0
	exitError          = 1
	exitChanges        = 2 // with -detailed-exitcode
	exitPanic          = 11
	exitUnknownCommand = 127
)

// Main runs the command that the arguments name, and returns the exit code.
func Main(args []string) int {
	h, _ := host.OfProcess() // dispatch refuses the commands that need a folder
	return Run(h, os.Chdir, os.Args[0], args)
}

// Run is Main for a given folder, environment and name of the program. It calls enter for -chdir, before anything is read.
func Run(h host.Host, enter func(dir string) error, program string, args []string) int {
	s := newSession(h, loam())
	s.alias = view.AliasOf(program)
	return s.run(enter, args)
}

func (s *session) run(enter func(dir string) error, args []string) (code int) {
	ctx, stop := s.watchSignals(context.Background())
	defer stop()
	defer func() {
		if problem := recover(); problem != nil {
			s.log.Error("panic", "stack", string(graph.StackOf(problem)))
			s.report(append(s.close(), diag.Errorf("Internal error",
				"%v\n\nThis is a fault in Loam. Every result that it had received is recorded. "+
					"Please report it, with the log of a run under TF_LOG=error.", problem)...))
			code = exitPanic
		}
	}()
	diags := s.dispatch(ctx, enter, args)
	diags = append(diags, s.close()...)
	s.report(diags)
	lost := s.closeInto()
	s.show(lost)
	if diags.HasErrors() || lost != nil {
		return exitError
	}
	return s.exitCode
}

// dispatch finds the command, and runs it or shows its help.
func (s *session) dispatch(ctx context.Context, enter func(string) error, args []string) diag.List {
	if line := s.Host.Getenv("COMP_LINE"); line != "" {
		s.complete(line)
		return nil
	}
	args, help, diags := s.globalOptions(args, enter)
	if diags.HasErrors() {
		return diags
	}
	c, args, found := s.program.commands.find(args)
	switch {
	case !found && len(args) == 0:
		s.overview()
		if !help {
			s.exitCode = exitUnknownCommand
		}
		return nil
	case !found:
		s.unknownCommand("", args[0])
		return nil
	}
	flags, run := c.prepare(s)
	switch {
	case help:
		s.help(c, flags)
		return nil
	case run == nil && len(args) > 0:
		s.unknownCommand(c.name, args[0])
		return nil
	case run == nil:
		s.help(c, flags)
		s.exitCode = exitError
		return nil
	}
	extra, diags := argumentsFromEnvironment(s.Host, c)
	diags = append(diags, c.parse(s.program.name, flags, append(extra, args...))...)
	if diags.HasErrors() {
		return diags
	}
	if !filepath.IsAbs(s.Host.Dir()) && c.name != "version" && c.name != "completion" {
		return diag.Errorf("No working folder", "Loam cannot tell which folder it is in; it may have been deleted. Go to one that exists.")
	}
	s.command, s.Command = c.name, commandLine(c, flags)
	if diags := s.startJSON(flags); diags != nil {
		return diags
	}
	return run(ctx, flags.Args())
}

// globalOptions acts on the options that belong to no one command, and returns the other arguments.
func (s *session) globalOptions(args []string, enter func(string) error) (rest []string, help bool, diags diag.List) {
	for i, arg := range args {
		if arg == "--" {
			return append(rest, args[i:]...), help, nil
		}
		name, value, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(name, "--") {
			name = name[1:]
		}
		switch first := len(rest) == 0; {
		case name == "-help" || name == "-h" || first && arg == "help":
			help = true
		case name == "-no-color" && value == "":
			s.noColor = true
		case first && (name == "-version" || name == "-v"):
			rest = append(rest, "version")
		case first && (name == "-install-autocomplete" || name == "-uninstall-autocomplete"):
			rest = append(rest, "completion")
		case first && name == "-chdir":
			if value == "" {
				return nil, false, diag.Errorf("Invalid -chdir option", "It needs an equals sign and a folder, as in -chdir=example.")
			}
			if err := s.changeFolder(value, enter); err != nil {
				return nil, false, diag.FromError("Invalid -chdir option", err)
			}
		default:
			rest = append(rest, arg)
		}
	}
	return rest, help, nil
}

// changeFolder follows links, as the system does, so that ".." and abspath(".") mean what they would in a shell there.
// Where $PWD names that same folder, its spelling stands.
func (s *session) changeFolder(dir string, enter func(string) error) error {
	if err := enter(dir); err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(s.Host.Path(dir))
	if named := s.Host.Getenv("PWD"); filepath.IsAbs(named) {
		if target, _ := filepath.EvalSymlinks(named); target == resolved {
			resolved = named
		}
	}
	s.Host = s.Host.In(resolved)
	return err
}

// argumentsFromEnvironment returns what TF_CLI_ARGS and TF_CLI_ARGS_name put before the typed options.
func argumentsFromEnvironment(h host.Host, c command) ([]string, diag.List) {
	var args []string
	for _, name := range []string{"TF_CLI_ARGS_" + strings.NewReplacer(" ", "_", "-", "_").Replace(c.name), "TF_CLI_ARGS"} {
		words, rest, err := splitWords(h.Getenv(name))
		if err != nil {
			return nil, diag.Errorf("Invalid "+name,
				"Its value is split into words as a shell would, which failed: %s. Check its quotes.", err)
		}
		if whole := h.Getenv(name); rest != "" && (strings.Contains(whole, "-deny") || strings.Contains(whole, "-policy")) {
			return nil, diag.Errorf("Invalid "+name,
				"Its value ends at an unquoted ; & | < or >, which could cut off a gate. Put that in quotes.")
		}
		args = slices.Concat(args, words)
	}
	return args, nil
}

func (s *session) unknownCommand(group, word string) {
	hint := diag.Suggest(word, wordsOf(s.program.commands.below(group)))
	fmt.Fprintf(s.stderr, "Loam has no command named %q.%s\n\nTo see the commands, run:\n  %s -help\n",
		strings.TrimSpace(group+" "+word), hint, strings.TrimSpace(s.program.name+" "+group))
	s.exitCode = exitError
}
