package cloud

import (
	"context"
	"crypto/md5"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/hashicorp/go-tfe"

	"loam/internal/state/backend"
	"loam/internal/state/backend/retry"
)

type workspace struct {
	backend.NoJournal
	of   *organization
	name string // at the service

	mu        sync.Mutex // held for each whole call
	lock      *lock      // nil without one
	seen      *sighting  // nil until the state has been read or written
	attempted [][16]byte // the sums of writes that failed, and may have arrived
}

// sighting is the state that a handle last read or wrote.
type sighting struct {
	header
	sum      [16]byte
	versions []string // its ID comes last; a server may still call one of those before it current
}

func sight(data []byte, versions ...string) *sighting {
	return &sighting{headerOf(data), md5.Sum(data), versions}
}

func (w *workspace) see(stored *sighting) {
	if w.seen = stored; w.lock != nil {
		w.lock.sawState = true
	}
}

func (w *workspace) String() string { return string(w.of.place(w.name)) }

func (*workspace) Close() error { return nil }

func (*workspace) Shelf() backend.Shelf { return backend.NoShelf{} }

func (w *workspace) Read(ctx context.Context) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, err := w.of.find(ctx, w.name)
	if err != nil {
		return nil, err
	}
	latest, err := w.of.latest(ctx, r)
	if err != nil {
		return nil, err
	}
	data, err := w.of.download(ctx, latest)
	if err == nil {
		w.see(sight(data, latest.ID))
	}
	return data, err
}

func (w *workspace) Write(ctx context.Context, data []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lock == nil {
		return backend.ErrNotLocked
	}
	next := sight(data)
	r, err := w.dueFor(ctx, next)
	if r == nil {
		return err
	}
	w.attempted = append(w.attempted, next.sum)
	id, err := w.of.upload(ctx, r, data, next, w.seen)
	if hasStatus(err, http.StatusConflict) || hasStatus(err, http.StatusPreconditionFailed) {
		// Since the check, the lock may have been broken, or an earlier attempt finalized.
		if r, why := w.dueFor(ctx, next); r == nil {
			return why
		}
	}
	if err != nil {
		return err
	}
	next.versions = append(w.seen.versions, id)
	w.see(next)
	w.attempted = nil
	return nil
}

// dueFor returns the workspace if the handle may write the state, and that is not stored already.
func (w *workspace) dueFor(ctx context.Context, next *sighting) (*record, error) {
	r, err := w.fence(ctx)
	if err == nil {
		err = w.checkUnchanged(ctx, r)
	}
	if err != nil || next.sum == w.seen.sum {
		return nil, err
	}
	return r, nil
}

// checkUnchanged stands in for a conditional write. Afterwards the handle has seen the stored state.
func (w *workspace) checkUnchanged(ctx context.Context, r *record) error {
	latest, err := w.of.latest(ctx, r)
	if err != nil || w.seen != nil && slices.Contains(w.seen.versions, latest.ID) {
		return err
	}
	data, err := w.of.download(ctx, latest)
	if err != nil {
		return err
	}
	stored := sight(data, latest.ID)
	if w.seen != nil && stored.sum != w.seen.sum && !slices.Contains(w.attempted, stored.sum) {
		return backend.ErrChanged
	}
	w.see(stored)
	return nil
}

// Delete lets go of the lock first only for a caller who may not force a deletion. The service then checks that nothing is tracked.
func (w *workspace) Delete(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, err := w.of.find(ctx, w.name)
	if err == nil && r != nil && w.lock != nil {
		r, err = w.fence(ctx)
	}
	if err != nil {
		return err
	}
	if r != nil {
		err = run(ctx, func(ctx context.Context) error { return w.of.api.Workspaces.DeleteByID(ctx, r.ID) })
	}
	if hasStatus(err, http.StatusForbidden) {
		if err = w.release(ctx); err == nil {
			err = run(ctx, func(ctx context.Context) error { return w.of.api.Workspaces.SafeDeleteByID(ctx, r.ID) })
		}
	}
	if errors.Is(err, tfe.ErrWorkspaceStillProcessing) { // it has not counted the last state's objects yet
		return retry.Passing(err)
	} else if err == nil {
		w.lock, w.seen = nil, nil
	}
	return err
}
