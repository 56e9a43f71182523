package http

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"

	"loam/internal/state/backend"
	"loam/internal/state/backend/retry"
)

type workspace struct {
	backend.NoJournal
	server    *server
	held      atomic.Pointer[backend.LockInfo]
	releasing atomic.Bool // an Unlock failed, and may have arrived
}

func (w *workspace) String() string { return shown(w.server.state) }

func (*workspace) Close() error { return nil }

func (w *workspace) Read(ctx context.Context) ([]byte, error) {
	a, err := w.server.send(ctx, http.MethodGet, w.server.state, nil)
	if err != nil || a.status == http.StatusNotFound {
		return nil, err
	}
	if err := a.err(); err != nil {
		return nil, err
	}
	return a.body, nil
}

// Write is fenced by the server, which is told the lock's ID.
func (w *workspace) Write(ctx context.Context, data []byte) error {
	address, held := *w.server.state, w.held.Load()
	if held != nil {
		query := address.Query()
		query.Set("ID", held.ID)
		address.RawQuery = query.Encode()
	}
	a, err := w.server.send(ctx, cmp.Or(w.server.UpdateMethod, http.MethodPost), &address, data)
	if err != nil || a.err() == nil || retry.After(a.header) > 0 {
		return cmp.Or(err, a.err())
	}
	// GitLab takes each serial only once, so it refuses the repeat of a write that arrived.
	if stored, err := w.Read(ctx); err == nil && bytes.Equal(stored, data) {
		return nil
	}
	if a.conflict() && held != nil {
		return backend.ErrFenced
	}
	return a.err()
}

func (*workspace) Delete(context.Context) error { return errOneWorkspace }

func (w *workspace) CanLock() bool { return w.server.lock != nil }

func (w *workspace) Lock(ctx context.Context, info backend.LockInfo) error {
	if w.server.lock == nil {
		return nil
	}
	body, _ := json.Marshal(info) // it holds nothing that JSON lacks
	a, err := w.server.send(ctx, cmp.Or(w.server.LockMethod, "LOCK"), w.server.lock, body)
	switch {
	case err != nil:
		return err
	case a.conflict() && a.holder().ID != info.ID: // with this ID, an earlier attempt arrived
		return &backend.LockedError{Holder: a.holder()}
	case !a.conflict() && a.err() != nil:
		return a.err()
	}
	w.held.Store(&info)
	return nil
}

func (w *workspace) Unlock(ctx context.Context) error {
	held := w.held.Load()
	if held == nil || w.server.unlock == nil {
		return nil
	}
	err := w.release(ctx, *held)
	if _, refused := errors.AsType[*backend.LockedError](err); refused && !w.releasing.Load() {
		return backend.ErrFenced
	} else if err != nil && !refused {
		w.releasing.Store(true)
		return err
	}
	w.held.Store(nil)
	return nil
}

func (w *workspace) ForceUnlock(ctx context.Context, id string) error {
	if w.server.unlock == nil {
		return errors.New("unlock_address is not set, so there is nowhere to release a lock")
	}
	return w.release(ctx, backend.LockInfo{ID: id})
}

func (w *workspace) release(ctx context.Context, info backend.LockInfo) error {
	body, _ := json.Marshal(info) // it holds nothing that JSON lacks
	a, err := w.server.send(ctx, cmp.Or(w.server.UnlockMethod, "UNLOCK"), w.server.unlock, body)
	if err != nil {
		return err
	} else if a.conflict() {
		return &backend.LockedError{Holder: a.holder()}
	} else if a.status == http.StatusNotFound && w.releasing.Load() { // the repeat found no lock
		return nil
	}
	return a.err()
}

func (*workspace) Shelf() backend.Shelf { return backend.NoShelf{} }
