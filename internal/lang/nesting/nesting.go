// Package nesting refuses source text that would exhaust the stack of HCL's recursive parser or evaluator,
// and numbers that would take for ever to write out.
//
// It scans bytes itself because HCL's lexer keeps a hundred bytes for each token, which is too
// much for a file of nothing but brackets. Other faults are left for the parser to report,
// except two that are costly for the lexer: an unterminated comment and binary content.
package nesting

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/value"
)

const (
	// MaxDepth is how deeply blocks, expressions or JSON values may nest.
	MaxDepth = 1000
	// MaxChain is how many operators, indexes and attribute accesses one expression may apply in a row.
	MaxChain = 10000
)

// Config checks a file in the native syntax.
func Config(src []byte, filename string) hcl.Diagnostics {
	return scan(src, body).report(src, filename)
}

// Expression checks one expression in the native syntax.
func Expression(src []byte, filename string) hcl.Diagnostics {
	return scan(src, brackets).report(src, filename)
}

// Template checks the text of a template.
func Template(src []byte, filename string) hcl.Diagnostics {
	return scan(src, bareTemplate).report(src, filename)
}

// JSON checks a file in the JSON syntax, and the templates in its strings.
func JSON(src []byte, filename string) hcl.Diagnostics { return scanJSON(src).report(src, filename) }

func scanJSON(src []byte) *fault {
	depth := 0
	for i := 0; i < len(src); i++ {
		switch src[i] {
		case '[', '{':
			depth++
			if depth > MaxDepth {
				return tooDeep(i)
			}
		case ']', '}':
			depth = max(depth-1, 0)
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			literal := numberLiteral.Find(src[i:])
			if value.TextOutOfRange(string(literal)) {
				return outOfRange(i)
			}
			i += len(literal) - 1
		case '"':
			start := i
			for i++; i < len(src) && src[i] != '"' && src[i] >= ' '; i++ {
				if src[i] == '\\' {
					i++
				}
			}
			var text string
			isSuspect := i < len(src) && (i-start > MaxDepth || bytes.IndexByte(src[start:i], '{') >= 0)
			if isSuspect && json.Unmarshal(src[start:i+1], &text) == nil {
				// A string need not be a template, so only the limits count here, not the syntax.
				if found := scan([]byte(text), bareTemplate); found != nil && !found.syntax {
					found.offset = start
					return found
				}
			}
		}
	}
	return nil
}

type fault struct {
	offset          int
	summary, detail string
	syntax          bool
}

func tooDeep(offset int) *fault {
	return &fault{offset: offset, summary: "Nesting too deep", detail: fmt.Sprintf(
		"Blocks, expressions and JSON values may nest at most %d levels deep. Flatten the structure, or name its parts as local values.",
		MaxDepth)}
}

func tooLong(offset int) *fault {
	return &fault{offset: offset, summary: "Expression too long", detail: fmt.Sprintf(
		"One expression may chain at most %d operators, indexes and attribute accesses. "+
			"Name its parts as local values, or use a function such as sum or anytrue on a list.", MaxChain)}
}

func outOfRange(offset int) *fault {
	return &fault{offset: offset, summary: "Number out of range", detail: fmt.Sprintf("This cannot be read: %s.", value.ErrNumberRange)}
}

var numberLiteral = regexp.MustCompile(`^\d+(\.\d+)?([eE][-+]?\d+)?`)

func (f *fault) report(src []byte, filename string) hcl.Diagnostics {
	if f == nil {
		return nil
	}
	before := src[:min(f.offset, len(src)-1)]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	start := hcl.Pos{Line: 1 + bytes.Count(before, []byte("\n")), Column: 1 + utf8.RuneCount(line), Byte: len(before)}
	end := hcl.Pos{Line: start.Line, Column: start.Column + 1, Byte: start.Byte + 1}
	return hcl.Diagnostics{{
		Severity: hcl.DiagError, Summary: f.summary, Detail: f.detail,
		Subject: &hcl.Range{Filename: filename, Start: start, End: end},
	}}
}
