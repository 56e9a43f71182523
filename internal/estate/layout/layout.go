// Package layout finds the roots of an estate and the order between them, from the files alone.
//
// It needs no credentials, reads no remote state, and starts no provider.
// Its diagnostics name files relative to the estate's folder, and quote no line, since loam.hcl may hold secrets.
package layout

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/project"
	"loam/internal/state/backend"
)

// Root is one configuration with one state.
type Root struct {
	Name string
	Dir  string // relative to the estate's folder, with forward slashes

	// Options open its project: its folder, environment, workspace, data folder and variables. The caller adds a Console and a Mask.
	Options       project.Options
	BackendConfig []string // as init's -backend-config
	Queue         string   // of the workers that may run it; empty for any run's own

	// The rest is set only by Survey.
	Place      backend.Place // empty where the backend is incomplete
	Shown      string        // the place for people, without the settings that are sensitive
	Edges      []Edge        // sorted by Upstream, and at most one for each
	Incomplete diag.List     // why the root cannot run: errors, which quote no line
	OnlyUnset  bool          // all that it lacks is variables' values, which init, validate and output do without
	Unresolved bool          // it may read a root that no edge shows
	Notes      diag.List     // warnings: why it is unresolved, its reads outside the estate, and what may not be as it was meant

	folder *folder
	given  arguments // by loam.hcl
	after  []Edge
	unset  []string

	hasSettings bool // there is a loam.hcl
}

// Edge says that a root comes after another.
type Edge struct {
	Upstream string
	Reads    bool      // a terraform_remote_state names its place
	After    bool      // an after argument names it
	Range    hcl.Range // of the first of those; its file is relative to the estate's folder
	// Outputs lists, sorted, the outputs that are read. With AnyOutput, others may be too.
	Outputs   []string
	AnyOutput bool
	// GivesWay says that the edge lies on a loop, and so orders nothing. The other edges form no loop.
	GivesWay bool
}

// Layout is an estate. It is immutable.
type Layout struct {
	Roots   []*Root   // sorted by name
	Loops   []Loop    // one for each edge that gives way
	Skipped diag.List // a warning for each folder that looks like a root, and is none

	base     project.Options
	folders  *folders
	settings *settings
	at       map[backend.Place][]*Root
}

// Loop is a cycle of roots. Each comes after the next, and the last after the first. The first one's edge gives way.
type Loop []string

// Root returns the root of that name, or nil.
func (l *Layout) Root(name string) *Root {
	if i, found := l.index(name); found {
		return l.Roots[i]
	}
	return nil
}

func (l *Layout) index(name string) (int, bool) {
	return slices.BinarySearchFunc(l.Roots, name, func(r *Root, name string) int { return strings.Compare(r.Name, name) })
}

// At returns the roots whose state is at the place.
func (l *Layout) At(place backend.Place) []*Root { return slices.Clone(l.at[place]) }

// InOrder returns the roots of a surveyed layout so that each stands after those that it comes after, and otherwise by name.
func (l *Layout) InOrder(roots []*Root) (ordered []*Root) {
	wanted, seen := map[*Root]bool{}, map[*Root]bool{}
	for _, r := range roots {
		wanted[r] = true
	}
	var visit func(*Root)
	visit = func(r *Root) {
		if seen[r] {
			return
		}
		seen[r] = true
		for _, edge := range r.Edges {
			if !edge.GivesWay {
				visit(l.Root(edge.Upstream))
			}
		}
		if wanted[r] {
			ordered = append(ordered, r)
		}
	}
	for _, r := range l.Roots {
		visit(r)
	}
	return ordered
}

// fromEstate rewrites a place in one of the root's files.
func (r *Root) fromEstate(place hcl.Range) hcl.Range {
	if !filepath.IsAbs(place.Filename) && !strings.HasPrefix(place.Filename, "<") { // "<" starts the name of a flag's text
		place.Filename = filepath.Join(r.Dir, place.Filename)
	}
	return place
}

// fromRoot rewrites a path that is relative to the estate's folder.
func (r *Root) fromRoot(path string) string {
	if filepath.IsAbs(path) || r.Dir == "." {
		return path
	}
	return filepath.FromSlash(strings.Repeat("../", strings.Count(r.Dir, "/")+1)) + path // not cleaned, since "link/.." need not be "."
}

// unquoted leaves out the values that a view would show beside diagnostics, and rewrites their places.
func unquoted(diags diag.List, rewrite func(hcl.Range) hcl.Range) (plain diag.List) {
	for _, d := range diags {
		plain = append(plain, &hcl.Diagnostic{Severity: d.Severity, Summary: d.Summary, Detail: d.Detail})
		if d.Subject != nil {
			plain[len(plain)-1].Subject = rewrite(*d.Subject).Ptr()
		}
	}
	return plain
}
