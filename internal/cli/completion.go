package cli

import (
	"context"
	"flag"
	"slices"
	"strconv"
	"strings"

	"loam/internal/diag"
)

func completionCommand() command {
	return command{
		name:    "completion",
		args:    "[SHELL]",
		summary: "Print the lines that set up tab completion",
		detail:  "SHELL is bash (the default), zsh or fish. Add the lines to the shell's start-up file.",
		example: "loam completion bash >> ~/.bashrc",
		setup: func(s *session, _ *flag.FlagSet) action {
			return func(_ context.Context, args []string) diag.List {
				const bash = "complete -o default -C loam loam\n"
				switch shell := strings.Join(args, ""); shell {
				case "", "bash":
					s.printf(bash)
				case "zsh":
					s.printf("autoload -U +X bashcompinit && bashcompinit\n" + bash)
				case "fish":
					s.printf("complete -c loam -a '(env COMP_LINE=(commandline -cp) loam)'\n")
				default:
					return diag.Errorf("Unknown shell", "Loam completes in bash, zsh and fish, not in %q.", shell)
				}
				return nil
			}
		},
	}
}

// complete prints the words that can finish the line, as a shell's `complete -C` expects.
func (s *session) complete(line string) {
	if point, err := strconv.Atoi(s.Host.Getenv("COMP_POINT")); err == nil && point >= 0 && point < len(line) {
		line = line[:point]
	}
	cut := strings.LastIndex(line, " ") + 1
	partial := line[cut:]
	words := slices.DeleteFunc(strings.Fields(line[:cut]), func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(words) == 0 {
		return
	}
	c, rest, found := s.program.commands.find(words[1:])
	var candidates []string
	if found {
		flags, _ := c.prepare(s)
		candidates = flagNames(flags)
	} else {
		candidates = []string{"-chdir", "-help", "-version"}
	}
	if !strings.HasPrefix(partial, "-") {
		if candidates = nil; len(rest) == 0 {
			candidates = wordsOf(s.program.commands.below(c.name))
		}
	}
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if strings.HasPrefix(candidate, partial) {
			s.printf("%s\n", candidate)
		}
	}
}
