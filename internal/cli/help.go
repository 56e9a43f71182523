package cli

import (
	"flag"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
)

const helpWidth = 79

func (s *session) overview() {
	s.printf("Usage: %s [-chdir=DIR] COMMAND [options] [arguments]\n\n%s\n\nMain commands:\n", s.program.name, s.program.about)
	all, main := s.program.commands, s.program.main
	for _, name := range main {
		c, _, _ := all.find([]string{name})
		s.helpRow(name, c.summary, 14)
	}
	s.printf("\nOther commands:\n")
	s.listCommands(slices.DeleteFunc(all.below(""), func(c command) bool { return slices.Contains(main, c.name) }), 14)
	s.printf("\nGlobal options:\n")
	s.helpRow("-chdir=DIR", "Work in DIR. It stands before the command.", 14)
	s.helpRow("-help", "Show this help, or a command's.", 14)
	s.helpRow("-version", "Show the version.", 14)
}

func (s *session) listCommands(list []command, width int) {
	slices.SortFunc(list, func(a, b command) int { return strings.Compare(a.name, b.name) })
	for _, c := range list {
		s.helpRow(c.word(), c.summary, width)
	}
}

func (s *session) help(c command, flags *flag.FlagSet) {
	usage := "[options] " + c.args
	if c.setup == nil {
		usage = "COMMAND [options] [arguments]"
	}
	about := strings.TrimSpace(c.summary + ".\n\n" + c.detail)
	s.printf("Usage: %s %s %s\n\n%s\n", s.program.name, c.name, strings.TrimSpace(usage), wordwrap.WrapString(about, helpWidth))
	if below := s.program.commands.below(c.name); len(below) > 0 {
		s.printf("\nCommands:\n")
		s.listCommands(below, 18)
	}
	if c.setup != nil {
		s.printf("\nOptions:\n")
		flags.VisitAll(func(f *flag.Flag) {
			if spelling, text := describeFlag(f); text != "" {
				s.helpRow(spelling, text, 26)
			}
		})
	}
	s.printf("\nExample:\n  %s\n", strings.ReplaceAll(c.example, "\n", "\n  "))
}

// describeFlag spells a switch that is on by default as -name=false, which is what its text describes.
func describeFlag(f *flag.Flag) (spelling, text string) {
	value, text := flag.UnquoteUsage(f)
	switch {
	case value != "":
		return "-" + f.Name + "=" + value, text
	case f.DefValue == "true" && f.Name != "no-color" || f.Name == "input":
		return "-" + f.Name + "=false", text
	default:
		return "-" + f.Name, text
	}
}

func (s *session) helpRow(name, text string, width int) {
	indent := "\n" + strings.Repeat(" ", width+3)
	s.printf("  %-*s %s\n", width, name, strings.ReplaceAll(wordwrap.WrapString(text, uint(helpWidth-width-3)), "\n", indent))
}
