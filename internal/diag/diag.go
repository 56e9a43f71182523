// Package diag builds and collects diagnostics. They are HCL's own, so they pass through every layer unchanged.
package diag

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
)

// List is a sequence of errors and warnings.
type List = hcl.Diagnostics

// Errorf returns an error that has no place in a file. The detail should give the remedy.
func Errorf(summary, detail string, args ...any) List {
	return List{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...)}}
}

// Warnf returns a warning that has no place in a file.
func Warnf(summary, detail string, args ...any) List {
	return AsWarnings(Errorf(summary, detail, args...))
}

// ErrorAt returns an error about a place in a file.
func ErrorAt(place hcl.Range, summary, detail string, args ...any) List {
	return At(place, Errorf(summary, detail, args...))
}

// WarnAt returns a warning about a place in a file.
func WarnAt(place hcl.Range, summary, detail string, args ...any) List {
	return At(place, Warnf(summary, detail, args...))
}

// FromError returns err as a diagnostic, or nothing if err is nil.
func FromError(summary string, err error) List {
	if err == nil {
		return nil
	}
	return Errorf(summary, "%s", err)
}

// At gives a place to those diagnostics that have none.
func At(place hcl.Range, list List) List {
	return edit(list, func(d *hcl.Diagnostic) {
		if d.Subject == nil && place.Filename != "" {
			d.Subject = &place
		}
	})
}

// AsWarnings turns errors into warnings.
func AsWarnings(list List) List {
	return edit(list, func(d *hcl.Diagnostic) { d.Severity = hcl.DiagWarning })
}

// Errors leaves out the warnings.
func Errors(list List) List {
	return slices.DeleteFunc(slices.Clone(list), func(d *hcl.Diagnostic) bool { return d.Severity != hcl.DiagError })
}

// Reword passes the diagnostics' text through a replacer.
func Reword(list List, replacer *strings.Replacer) List {
	return edit(list, func(d *hcl.Diagnostic) { d.Summary, d.Detail = replacer.Replace(d.Summary), replacer.Replace(d.Detail) })
}

// edit changes copies, since a diagnostic may be shared.
func edit(list List, change func(*hcl.Diagnostic)) List {
	var edited List
	for _, d := range list {
		clone := *d
		change(&clone)
		edited = append(edited, &clone)
	}
	return edited
}

// Nearest returns the candidate that given is most likely a typo of, or "".
func Nearest(given string, candidates []string) string {
	best, limit := "", 3
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if distance := levenshtein.Distance(given, candidate, nil); distance < limit {
			best, limit = candidate, distance
		}
	}
	return best
}

// Suggest returns ` Did you mean "x"?`, or "" where nothing is near.
func Suggest(given string, candidates []string) string {
	if nearest := Nearest(given, candidates); nearest != "" {
		return fmt.Sprintf(" Did you mean %q?", nearest)
	}
	return ""
}

// Sink collects diagnostics from many goroutines. The zero value is ready.
type Sink struct {
	mu   sync.Mutex
	list List
}

// Add keeps the diagnostics, and reports whether they were free of errors.
func (s *Sink) Add(list List) bool {
	if len(list) == 0 {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, list...)
	return !list.HasErrors()
}

// HasErrors reports whether an error has been added since the last Drain.
func (s *Sink) HasErrors() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list.HasErrors()
}

// List returns what was added: sorted by place, and without repeats.
func (s *Sink) List() List {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Tidy(s.list)
}

// Drain is List, and empties the sink.
func (s *Sink) Drain() List {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := Tidy(s.list)
	s.list = nil
	return list
}
