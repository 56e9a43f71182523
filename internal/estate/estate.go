// Package estate plans and applies many roots as one.
//
// The law: a root plans with what it would read after its upstream's apply. Each root is a project of its own, with its own state,
// lock, providers, folder and environment. What concerns one root is told to that root's console; a method returns the rest.
package estate

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/estate/layout"
	"loam/internal/graph"
	"loam/internal/project"
)

// Options say where an estate is, and which of its roots a command is for.
type Options struct {
	project.Options // each root's start from these; their Console is the estate's own
	Screen          Screen
	Site            Site // nil for this process

	layout.Choice
	RootsAtOnce int // zero for the default
}

// Screen is whoever watches the roots. It is safe for concurrent use.
type Screen interface {
	// Root returns the console of a root that is being opened. The sources are asked for at each diagnostic.
	Root(name, dir string, mask *addr.Mask, sources func() project.Sources) project.Console
	// Plan shows the roots that a round has planned, each after its upstream.
	Plan(roots []plan.Root)
}

// Estate serves one command on one goroutine, apart from Kill.
type Estate struct {
	Options

	mu       sync.Mutex
	projects []*project.Project
}

// Open reads nothing yet.
func Open(options Options) *Estate {
	if options.Shared = project.NewShared(); options.Site == nil {
		options.Site = here{}
	}
	return &Estate{Options: options}
}

// The bounds of the default number of roots at work. Each has its own providers, and so its own memory and its own ten calls.
const fewestAtOnce, mostAtOnce = 4, 10

// atOnce is one under -parallelism, which stays a hard cap unless the user multiplies it.
func (e *Estate) atOnce() int {
	if e.Parallelism.IsCapped() {
		return cmp.Or(e.RootsAtOnce, 1)
	}
	return cmp.Or(e.RootsAtOnce, min(max(runtime.GOMAXPROCS(0), fewestAtOnce), mostAtOnce))
}

// sideBySide does the work for each root, within the bound.
func (e *Estate) sideBySide(roots []*root, work func(*root)) {
	e.forEach(len(roots), func(index int) { work(roots[index]) })
}

func (e *Estate) forEach(n int, work func(index int)) {
	workers := graph.NewPool(e.atOnce())
	defer workers.Close()
	workers.Each(n, work)
}

// open opens a root's project.
func (e *Estate) open(r *root) {
	options := r.Options
	options.Mask = &addr.Mask{}
	if e.Log != nil && e.ProviderLog != nil {
		options.Log, options.ProviderLog = e.Log.With("root", r.Name), e.ProviderLog.With("root", r.Name)
	}
	r.console = &rootConsole{Console: e.Screen.Root(r.Name, r.Dir, options.Mask, func() project.Sources {
		if r.project == nil {
			return project.Sources{}
		}
		return r.project.Sources()
	})}
	options.Console = r.console
	r.project = project.Open(options)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.projects = append(e.projects, r.project)
}

func (e *Estate) opened() []*project.Project {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.projects)
}

// Close stores and unlocks what a panic has left open, and ends the providers. A second call does nothing.
func (e *Estate) Close() (diags diag.List) {
	for _, p := range e.opened() {
		diags = append(diags, p.Close()...)
	}
	e.Shared.Close()
	return diags
}

// Kill ends the providers at once, for a process that is about to exit.
func (e *Estate) Kill() {
	for _, p := range e.opened() {
		p.Kill()
	}
}

// selection is a layout with what the options choose in it.
type selection struct {
	*layout.Layout
	covered []*layout.Root // by -root
	chosen  []*layout.Root // of those, by -changed
}

// choose finds the roots. It surveys them if the order is wanted, or -changed needs it.
func (e *Estate) choose(ctx context.Context, withOrder bool) (s selection, diags diag.List) {
	found, diags := layout.Find(e.Options.Options)
	var changed layout.Sieve
	if !diags.HasErrors() && (withOrder || e.Since != nil) {
		var more diag.List
		found, changed, more = e.Site.Survey(ctx, found, e.Since)
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		return s, diags
	}
	e.Console.Diagnostics(diags)
	s.Layout = found
	if s.covered, diags = found.Matching(e.Patterns); diags.HasErrors() {
		return s, diags
	}
	s.chosen, diags = changed.Sift(ctx, s.covered)
	if diags.HasErrors() {
		return s, diags
	}
	e.Console.Diagnostics(diags)
	return s, nil
}
