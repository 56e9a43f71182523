package estate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/estate/layout"
	"loam/internal/project"
	"loam/internal/state"
)

// The commands in which the roots need no order.

// each works on the chosen roots side by side, and closes each at once. Where they use their states, it first refuses what Plan would.
func (e *Estate) each(ctx context.Context, usesStates bool, failure string, work func(*root) diag.List) diag.List {
	s, diags := e.choose(ctx, usesStates)
	if !diags.HasErrors() && usesStates {
		diags = s.Check(slices.DeleteFunc(slices.Clone(s.chosen), func(r *layout.Root) bool { return r.OnlyUnset }))
		diags = diag.Distinct(append(diags, layout.Clashes(s.chosen)...))
	}
	if diags.HasErrors() {
		return diags
	}
	p := e.newPass(s, plan.Options{})
	p.sideBySide(where(p.roots, func(r *root) bool { return slices.Contains(s.chosen, r.Root) }), func(r *root) {
		if ctx.Err() == nil {
			e.open(r)
			r.note(append(work(r), r.project.Close()...))
			r.showNotes()
		}
	})
	if ctx.Err() != nil {
		return Interrupted()
	}
	return p.failures(failure, "Correct them, and run the command again.")
}

// gathered holds one result for each root, by name.
type gathered[T any] struct {
	mu  sync.Mutex
	all map[string]T
}

func (g *gathered[T]) put(r *root, result T) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.all == nil {
		g.all = map[string]T{}
	}
	g.all[r.Name] = result
}

// Init is project.Init for each root. To migrate, it takes one root at a time, and may ask about each.
func (e *Estate) Init(ctx context.Context, request project.InitRequest) (map[string]project.Initialized, diag.List) {
	if request.Backend.Migrate {
		e.RootsAtOnce = 1
	}
	var results gathered[project.Initialized]
	isComplete := !request.SkipBackend && len(request.Backend.Overrides) == 0
	diags := e.each(ctx, isComplete, "Initialization failed", func(r *root) diag.List {
		own := request
		own.Backend.Overrides, own.PluginDirs = slices.Clone(r.BackendConfig), nil
		for _, override := range request.Backend.Overrides {
			if !strings.Contains(override, "=") {
				override = e.Host.Path(override)
			}
			own.Backend.Overrides = append(own.Backend.Overrides, override)
		}
		for _, dir := range request.PluginDirs {
			own.PluginDirs = append(own.PluginDirs, e.Host.Path(dir))
		}
		r.console.mayAsk = request.Backend.Migrate
		result, diags := r.project.Init(ctx, own)
		if !diags.HasErrors() {
			results.put(r, result)
		}
		return diags
	})
	return results.all, diags
}

// Validation is what validating one root has found.
type Validation struct {
	Diagnostics diag.List
	Sources     project.Sources
	Mask        *addr.Mask
}

// Validate installs what is missing, and validates each root.
func (e *Estate) Validate(ctx context.Context, request project.ValidateRequest) (map[string]Validation, diag.List) {
	var results gathered[Validation]
	diags := e.each(ctx, false, "Validation failed", func(r *root) diag.List {
		diags := r.project.InstallMissing(ctx)
		if !diags.HasErrors() {
			diags = r.project.Validate(ctx, request)
		} else if request.TestsFolder != "" {
			diags = append(diags, r.project.CheckTestFiles(request.TestsFolder)...)
		}
		results.put(r, Validation{diag.Tidy(append(r.project.Warnings(), diags...)), r.project.Sources(), r.project.Mask})
		return nil
	})
	return results.all, diags
}

// Outputs returns each root's stored outputs. It takes no lock.
func (e *Estate) Outputs(ctx context.Context) (map[string]map[string]state.Output, diag.List) {
	var results gathered[map[string]state.Output]
	diags := e.each(ctx, true, "A state could not be read", func(r *root) diag.List {
		if diags := r.project.SetUpBackend(ctx, r.BackendConfig); diags.HasErrors() {
			return diags
		}
		current, diags := r.project.ReadOutputs(ctx)
		results.put(r, cmp.Or(current, state.New()).Outputs)
		return diags
	})
	return results.all, diags
}

// Chosen returns the roots that the options choose, with their edges.
func (e *Estate) Chosen(ctx context.Context) ([]*layout.Root, diag.List) {
	s, diags := e.choose(ctx, true)
	return s.chosen, diags
}
