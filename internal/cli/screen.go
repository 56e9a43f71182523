package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"
	"golang.org/x/term"

	"loam/internal/diag"
	"loam/internal/view"
	"loam/internal/view/style"
)

// view returns the run's view. The first call must come after the flags are parsed, and before any concurrent one.
func (s *session) view() view.View {
	switch {
	case s.shown != nil:
	case s.into != nil && s.into.stream != nil:
		s.shown = view.Tee{Text: view.NewText(s.viewOptions()), Stream: s.into.stream}
	default:
		s.shown = view.New(s.viewOptions())
	}
	return s.shown
}

func (s *session) viewOptions() view.Options {
	options := view.Options{
		Stdout: s.stdout, Stderr: s.stderr, Sources: s.sources, Mask: &s.mask,
		Alias: s.alias, Color: !s.noColor, JSON: s.json && s.streams,
		Concise: s.concise, CompactWarnings: s.compactWarnings, EachWarning: !s.consolidateWarnings, InAutomation: s.inAutomation,
		Setup: s.command == "init", Program: s.program.name,
	}
	if s.document || s.json && !s.streams {
		options.Stdout = s.stderr
	}
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		logsHere := s.Host.Getenv("TF_LOG_PATH") == "" && s.log.GetLevel() != hclog.Off
		options.Width, options.Live = width, !s.noColor && !s.inAutomation && !logsHere && s.Host.Getenv("TERM") != "dumb"
	}
	return options
}

func (s *session) sources() view.Sources {
	if s.project == nil {
		return view.Sources{Files: s.quoted, Mask: &s.mask}
	}
	read := s.project.Sources()
	return view.Sources{Files: read.Files, Config: read.Config, Helpers: read.Helpers, Mask: &s.mask}
}

// report shows the project's warnings and these diagnostics now. Those that a command returns are shown at its end.
func (s *session) report(diags diag.List) {
	if s.project != nil {
		diags = diag.Distinct(append(s.project.Warnings(), diags...))
	}
	s.show(diags)
}

func (s *session) show(diags diag.List) {
	if diags = s.wanted(diags); len(diags) > 0 {
		s.told = append(s.told, diags...)
		s.view().Diagnostics(diags)
	}
	if s.shown != nil {
		s.shown.Flush()
	}
}

func (s *session) wanted(diags diag.List) diag.List {
	if s.hideDeprecations {
		return slices.DeleteFunc(slices.Clone(diags), isDeprecation)
	}
	return diags
}

// isDeprecation knows the warnings about a module's variables and outputs, and about references to what a provider has deprecated.
func isDeprecation(d *hcl.Diagnostic) bool {
	return d.Severity == hcl.DiagWarning &&
		(d.Summary == "Deprecated variable got a value" || d.Summary == "Deprecated value used" || d.Summary == "Deprecated attribute")
}

// printf writes to standard output.
func (s *session) printf(format string, args ...any) { fmt.Fprintf(s.stdout, format, args...) }

func (s *session) paint(ink style.Ink, text string) string {
	return style.Style{Color: !s.noColor}.Paint(ink, text)
}

// say prints the lines of a command's result on standard output, and makes each a message of the stream if there is one.
func (s *session) say(ink style.Ink, lines ...string) {
	text, stream := view.Split(s.view())
	if stream != nil {
		for _, line := range lines {
			stream.Line(line)
		}
	}
	if text != nil && len(lines) > 0 {
		text.Flush()
		s.printf("%s\n", s.paint(ink, strings.Join(lines, "\n")))
	}
}

// printJSON writes an indented document, if one is asked for.
func (s *session) printJSON(document any) diag.List {
	return diag.FromError("Failed to write JSON", s.writeJSON(func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(document)
	}))
}

// answer writes a document that holds the command's diagnostics, and returns those that a person is still to be shown.
func (s *session) answer(diags diag.List, document func(view.Answer) any) diag.List {
	if s.project != nil {
		diags = diag.Distinct(append(s.project.Warnings(), diags...))
	}
	failure := s.printJSON(document(view.NewAnswer(slices.Concat(s.told, diags), s.viewOptions())))
	if !s.json {
		return append(diags, failure...)
	}
	if diags.HasErrors() {
		s.exitCode = exitError
	}
	return failure
}
