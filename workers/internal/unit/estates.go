package unit

import (
	"context"
	"sync"
	"time"

	"loam/internal/diag"
	"loam/internal/estate/layout"
	"loam/internal/host"
	"loam/internal/project"
	"loam/workers/internal/wire"
)

// estate is a run's estate on this worker. Finding it takes a look at every folder, so the run's units share it.
type estate struct {
	wire.Settings
	top      host.Host // of the checkout
	here     host.Host // in the estate's folder
	layout   *layout.Layout
	rootDirs map[string]bool // absolute
	shared   *project.Shared
	problems diag.List // with these, the rest is not set

	opening sync.Mutex
	users   int
	idle    *time.Timer
}

// estates holds those that are in use, or were a moment ago.
type estates struct {
	mu  sync.Mutex
	all map[wire.RunID]*estate
}

const keptIdle = time.Minute

// use returns a run's estate, and what to call when the unit is done with it.
func (es *estates) use(ctx context.Context, w *Worker, run wire.RunID) (*estate, func(), error) {
	es.mu.Lock()
	if es.all == nil {
		es.all = map[wire.RunID]*estate{}
	}
	if es.all[run] == nil {
		es.all[run] = &estate{shared: project.NewShared()}
	}
	e := es.all[run]
	if e.users++; e.idle != nil {
		e.idle.Stop()
	}
	es.mu.Unlock()
	release := func() { es.release(run, e) }
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.layout != nil {
		return e, release, nil
	}
	settings, err := run.Settings().Read(ctx, w.Depot)
	if err != nil {
		release()
		return nil, nil, err
	}
	if problems := e.open(ctx, w, settings); problems != nil { // the next unit may fare better
		return &estate{problems: problems}, release, nil
	}
	return e, release, nil
}

func (e *estate) open(ctx context.Context, w *Worker, settings wire.Settings) (diags diag.List) {
	top, options, diags := settings.Open(ctx, w.Depot, w.Copies)
	if diags != nil {
		return diags
	}
	e.Settings, e.top, e.here, options.Shared = settings, top, options.Host, e.shared
	found, diags := layout.Find(options.Options)
	if diags.HasErrors() {
		return diags
	}
	e.layout, e.rootDirs = found, map[string]bool{}
	for _, r := range found.Roots {
		e.rootDirs[r.Options.Host.Dir()] = true
	}
	return nil
}

func (es *estates) release(run wire.RunID, e *estate) {
	es.mu.Lock()
	defer es.mu.Unlock()
	if e.users--; e.users > 0 {
		return
	}
	e.idle = time.AfterFunc(keptIdle, func() {
		es.mu.Lock()
		defer es.mu.Unlock()
		if e.users == 0 && es.all[run] == e {
			delete(es.all, run)
			e.shared.Close()
		}
	})
}

// Close removes what the runs' units have shared. No unit may be at work.
func (w *Worker) Close() {
	w.estates.mu.Lock()
	defer w.estates.mu.Unlock()
	for run, e := range w.estates.all {
		delete(w.estates.all, run)
		e.shared.Close()
	}
}
