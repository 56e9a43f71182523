package objects

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"loam/internal/state/backend"
)

// lockRecord is a lock's content: what the reference tools write, and one field that they ignore.
type lockRecord struct {
	backend.LockInfo
	Loam *heartbeat `json:",omitempty"` // nil in another tool's lock
}

const heartbeatVersion = 1

type heartbeat struct {
	Version      int
	LeaseSeconds float64
	Beat         int    // makes each content, and so each ETag, new
	Machine      string // within which PID names the holder; empty if not known
	PID          int
}

func (r lockRecord) encode() []byte {
	data, _ := json.Marshal(r) // it holds nothing that JSON lacks
	return data
}

// foundLock is a lock as it was read.
type foundLock struct {
	lockRecord
	Content Content
}

func readLock(ctx context.Context, object Object) (found foundLock, err error) {
	found.Content, err = object.Get(ctx)
	if err == nil && json.Unmarshal(found.Content.Data, &found.lockRecord) != nil {
		found.lockRecord = lockRecord{} // still somebody's lock
	}
	return found, err
}

func (f foundLock) holderIsDead() bool {
	h := f.Loam
	if h == nil || h.Version != heartbeatVersion {
		return false
	}
	// Ages come in whole seconds, so only a greater one proves that the lease has run out.
	return f.Content.Age.Seconds() > h.LeaseSeconds || h.Machine != "" && h.Machine == machine() && hasEnded(h.PID)
}

func (w *workspace) CanLock() bool { return len(w.place.Locks) > 0 }

func (w *workspace) Lock(ctx context.Context, info backend.LockInfo) error {
	lease, err := Lease(w.host)
	if err != nil || len(w.place.Locks) == 0 {
		return err
	}
	info.Path, lease = w.place.LockPath, min(lease, cmp.Or(w.place.LongestLease, lease))
	record := lockRecord{info, &heartbeat{Version: heartbeatVersion, LeaseSeconds: lease.Seconds(), Machine: machine(), PID: os.Getpid()}}
	for i, object := range w.place.Locks {
		if err := acquire(ctx, object, record); err != nil {
			_ = releaseAll(ctx, w.place.Locks[:i], info.ID) // what stays has no heartbeat, and heals
			return err
		}
	}
	w.anchor.Store(nil)
	earlier := w.held.Swap(startHolding(context.WithoutCancel(ctx), w.place.Locks, info.ID, lease))
	if earlier != nil {
		earlier.stop()
	}
	return nil
}

func acquire(ctx context.Context, object Object, record lockRecord) error {
	var found foundLock
	condition := Absent
	for range 4 { // each further round means that the lock changed hands meanwhile
		_, err := object.Put(ctx, record.encode(), condition)
		if !errors.Is(err, ErrConflict) || errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		found, err = readLock(ctx, object)
		switch {
		case errors.Is(err, ErrMissing):
			condition = Absent
		case err != nil:
			return err
		case found.ID == record.ID: // an earlier attempt arrived
			return nil
		case found.holderIsDead():
			condition = found.Content.Version
		default:
			return &backend.LockedError{Holder: found.LockInfo}
		}
	}
	return &backend.LockedError{Holder: found.LockInfo}
}

func (w *workspace) Unlock(ctx context.Context) error {
	h := w.held.Load()
	if h == nil {
		return nil
	}
	h.stop()
	err := releaseAll(ctx, w.place.Locks, h.id)
	_, taken := errors.AsType[*backend.LockedError](err)
	switch gone := errors.Is(err, backend.ErrNotLocked); {
	case err == nil, (taken || gone) && h.releasing.Load():
		w.held.Store(nil)
		return nil
	case taken || gone:
		h.lost.Store(true)
		return backend.ErrFenced
	}
	h.releasing.Store(true)
	return err
}

func (w *workspace) ForceUnlock(ctx context.Context, id string) error {
	return releaseAll(ctx, w.place.Locks, id)
}

// releaseAll removes each lock that has the ID. It is enough that one has: a crash can leave only some.
func releaseAll(ctx context.Context, locks []Object, id string) error {
	outcome := backend.ErrNotLocked
	for _, object := range slices.Backward(locks) {
		err := release(ctx, object, id)
		_, taken := errors.AsType[*backend.LockedError](err)
		switch {
		case err == nil || taken && outcome != nil:
			outcome = err
		case !taken && !errors.Is(err, ErrMissing):
			return err
		}
	}
	return outcome
}

// release succeeds if the lock had the ID and has it no longer. An SDK repeats a deletion whose reply
// was lost, and the repeat then finds no lock, or the next holder's.
func release(ctx context.Context, object Object, id string) error {
	for tried := Absent; ; {
		found, err := readLock(ctx, object)
		condition := found.Content.Version
		hasID := err == nil && (found.ID == id || string(condition) == id) // on gcs, the reference tools show the generation as the ID
		switch {
		case !hasID && tried != Absent:
			return unlessMissing(err)
		case err != nil:
			return err
		case !hasID:
			return &backend.LockedError{Holder: found.LockInfo}
		case condition == tried: // it held, so this store has no conditional deletion
			return unlessMissing(object.Delete(ctx, Any))
		}
		if err := object.Delete(ctx, condition); !errors.Is(err, ErrConflict) {
			return unlessMissing(err)
		}
		tried = condition
	}
}

// checkLock asks the store whether this handle still has the lock, if it ever took one.
func (w *workspace) checkLock(ctx context.Context) error {
	h := w.held.Load()
	if h == nil {
		return nil
	}
	if h.inDoubt() { // the lease may be about to end, so renew it before anything more is begun
		return h.renew(ctx)
	}
	for _, object := range w.place.Locks {
		if _, err := h.own(ctx, object); err != nil {
			return err
		}
	}
	return nil
}
