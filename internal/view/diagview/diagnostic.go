// Package diagview describes diagnostics, as text and as the JSON that programs read.
package diagview

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcled"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
)

// Sources is what snippets are cut from. Each field may be nil.
type Sources struct {
	Files map[string][]byte
	// Config tells which variables are secret. Without it, no value in a variables file is shown.
	Config *config.Tree
	// Helpers are the other modules that tests give variables to.
	Helpers []*config.Tree
	// Mask hides the secret keys of the addresses that messages name.
	Mask *addr.Mask
}

// Diagnostic is a diagnostic with its snippet, free of secrets. It marshals to the documented JSON.
type Diagnostic struct {
	Severity string   `json:"severity"`
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail"`
	Address  string   `json:"address,omitempty"`
	Range    *Range   `json:"range,omitempty"`
	Snippet  *Snippet `json:"snippet,omitempty"`

	Roots []string `json:"-"` // in an estate, those that have it
}

// Range is a part of a file.
type Range struct {
	Filename string `json:"filename"`
	Start    Pos    `json:"start"`
	End      Pos    `json:"end"`
}

// Pos is a place in a file.
type Pos struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	Byte   int `json:"byte"`
}

// Snippet holds the lines that a diagnostic is about.
type Snippet struct {
	Context        *string `json:"context"`
	Code           string  `json:"code"`
	StartLine      int     `json:"start_line"`
	HighlightStart int     `json:"highlight_start_offset"`
	HighlightEnd   int     `json:"highlight_end_offset"`
	Values         []Value `json:"values"`
	Call           *Call   `json:"function_call,omitempty"`
}

// IsError reports whether the diagnostic is more than a warning.
func (d Diagnostic) IsError() bool { return d.Severity == "error" }

// Title returns "Error: summary" or "Warning: summary".
func (d Diagnostic) Title() string { return d.label() + d.Summary }

func (d Diagnostic) label() string {
	if d.IsError() {
		return "Error: "
	}
	return "Warning: "
}

// Quote is the Extra of a diagnostic that was described where its files and values are. Its snippet may be nil.
type Quote struct {
	Snippet *Snippet
	Files   []string // those of the root that its detail names
}

// Describe resolves the diagnostics against their sources. It never returns nil.
func Describe(list diag.List, sources Sources) []Diagnostic {
	described := make([]Diagnostic, len(list))
	files, mask := map[string]*file{}, sources.Mask
	for i, d := range list {
		described[i] = Diagnostic{
			Severity: "error", Summary: mask.Text(d.Summary), Detail: mask.Text(d.Detail), Address: mask.Text(diag.ContextOf(d).Address),
		}
		if d.Severity == hcl.DiagWarning {
			described[i].Severity = "warning"
		}
		if d.Subject == nil {
			continue
		}
		name := d.Subject.Filename
		described[i].Range = &Range{name, Pos(d.Subject.Start), Pos(d.Subject.End)}
		if quote, isQuoted := diag.ContextOf(d).Wrapped.(Quote); isQuoted {
			described[i].Snippet = quote.Snippet
			continue
		}
		if files[name] == nil && sources.Files[name] != nil {
			files[name] = parse(name, sources)
		}
		if f := files[name]; f != nil {
			described[i].Snippet = f.snippet(d)
		}
	}
	return described
}

// file is a source that some diagnostic points into.
type file struct {
	text    []byte
	parsed  *hcl.File
	secrets []span // sorted
}

// span is a range of bytes.
type span struct{ start, end int }

func parse(name string, sources Sources) *file {
	f := &file{text: sources.Files[name]}
	var diags diag.List
	f.parsed, diags = config.Parse(f.text, name) // within the limits, which may be what is being reported
	f.secrets = secretSpans(name, f, diags.HasErrors(), sources)
	return f
}

// maxSnippet is the most bytes that are quoted whole. Of more, only those around the start of the subject are.
const maxSnippet = 16 << 10

func (f *file) runeStart(offset int) int {
	for offset > 0 && offset < len(f.text) && !utf8.RuneStart(f.text[offset]) {
		offset--
	}
	return offset
}

func (f *file) snippet(d *hcl.Diagnostic) *Snippet {
	clamp := func(offset int) int { return min(max(offset, 0), len(f.text)) }
	shown := hcl.RangeOver(*d.Subject, *cmp.Or(d.Context, d.Subject))
	if shown.Filename != d.Subject.Filename {
		shown = *d.Subject
	}
	start := bytes.LastIndexByte(f.text[:clamp(shown.Start.Byte)], '\n') + 1
	end := max(start, clamp(max(shown.Start.Byte, shown.End.Byte-1)))
	rest, _, _ := bytes.Cut(f.text[end:], []byte("\n"))
	end += len(rest)
	if end-start > maxSnippet { // generated files can be one line of many megabytes
		from := min(max(start, clamp(d.Subject.Start.Byte)-maxSnippet/64), end)
		start, end = f.runeStart(from), f.runeStart(min(end, from+maxSnippet/16))
	}

	code := func(upTo int) string {
		return strings.ReplaceAll(f.masked(span{start, min(max(upTo, start), end)}), "\r", "")
	}
	s := &Snippet{
		Code:           code(end),
		StartLine:      bytes.Count(f.text[:start], []byte("\n")) + 1,
		HighlightStart: len(code(d.Subject.Start.Byte)),
		HighlightEnd:   len(code(max(d.Subject.End.Byte, d.Subject.Start.Byte+1))),
		Values:         values(d),
		Call:           call(d),
	}
	// What begins with a block is not inside it.
	if context := hcled.ContextString(f.parsed, d.Subject.Start.Byte-1); context != "" {
		s.Context = &context
	}
	return s
}

// masked returns a part of the text with its secrets replaced.
func (f *file) masked(part span) string {
	var text strings.Builder
	at := part.start
	for _, secret := range f.secrets {
		if secret.end > at && secret.start < part.end {
			text.Write(f.text[at:max(at, secret.start)])
			at = min(secret.end, part.end)
			text.WriteString("(sensitive value)")
			// The lines keep their numbers.
			text.WriteString(strings.Repeat("\n", bytes.Count(f.text[max(part.start, secret.start):at], []byte("\n"))))
		}
	}
	text.Write(f.text[at:part.end])
	return text.String()
}
