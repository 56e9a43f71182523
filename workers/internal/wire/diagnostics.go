package wire

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/project"
	"loam/internal/view/diagview"
)

// Quoted returns the diagnostics as a screen would show them: masked, and with their snippets. So they need no file or value any more.
func Quoted(list diag.List, mask *addr.Mask, read project.Sources) (quoted diag.List) {
	sources := diagview.Sources{Files: read.Files, Config: read.Config, Helpers: read.Helpers, Mask: mask}
	for i, d := range diagview.Describe(list, sources) {
		own := &hcl.Diagnostic{Severity: list[i].Severity, Subject: list[i].Subject, Extra: list[i].Extra}
		own.Summary, own.Detail = d.Summary, d.Detail
		if _, isAboutRoots := own.Extra.([]plan.RootOutcome); !isAboutRoots {
			isUnnamed := func(name string) bool { return !strings.Contains(d.Detail, name+":") }
			files := slices.DeleteFunc(slices.Collect(maps.Keys(read.Files)), isUnnamed)
			files = slices.Compact(slices.Sorted(slices.Values(append(files, QuoteOf(list[i]).Files...))))
			own.Extra = diag.Context{Address: d.Address, Wrapped: diagview.Quote{Snippet: d.Snippet, Files: files}}
		}
		quoted = append(quoted, own)
	}
	return quoted
}

// QuoteOf returns what Quoted has added to a diagnostic.
func QuoteOf(d *hcl.Diagnostic) diagview.Quote {
	quote, _ := diag.ContextOf(d).Wrapped.(diagview.Quote)
	return quote
}

// diagnostic is the form in which one travels. It drops the values that Quoted has not described.
type diagnostic struct {
	Severity                 hcl.DiagnosticSeverity
	Summary, Detail, Address string
	Subject                  *hcl.Range
	Quote                    diagview.Quote
	Troubled                 []plan.RootOutcome
}

func packDiagnostics(list diag.List) (packed []diagnostic, _ error) {
	for _, d := range list {
		troubled, _ := d.Extra.([]plan.RootOutcome)
		packed = append(packed, diagnostic{d.Severity, d.Summary, d.Detail, diag.ContextOf(d).Address, d.Subject, QuoteOf(d), troubled})
	}
	return packed, nil
}

func unpackDiagnostics(packed []diagnostic) (list diag.List, _ error) {
	for _, d := range packed {
		own := &hcl.Diagnostic{
			Severity: d.Severity, Summary: d.Summary, Detail: d.Detail, Subject: d.Subject,
			Extra: diag.Context{Address: d.Address, Wrapped: d.Quote},
		}
		if list = append(list, own); d.Troubled != nil {
			own.Extra = d.Troubled
		}
	}
	return list, nil
}
