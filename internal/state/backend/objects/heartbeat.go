package objects

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"loam/internal/state/backend"
)

// beatsPerLease lets several beats fail before the lock is at risk.
const beatsPerLease = 6

// hold keeps a lock alive. Only the store says who has it, never this clock.
type hold struct {
	locks []Object
	id    string
	lease time.Duration
	taken time.Time
	stop  func() // returns once no beat is under way

	renewed   atomic.Int64 // wall time, which runs on while a machine sleeps
	lost      atomic.Bool
	releasing atomic.Bool // a request that ends the lock may have arrived
}

func startHolding(ctx context.Context, locks []Object, id string, lease time.Duration) *hold {
	stopped, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	h := &hold{locks: locks, id: id, lease: lease, taken: time.Now(), stop: func() { stop(); <-done }}
	h.renewed.Store(time.Now().UnixNano())
	go func() {
		defer close(done)
		for !h.lost.Load() {
			select {
			case <-stopped.Done():
				return
			case <-time.After(lease / beatsPerLease):
			}
			// A beat is not cancelled by stop, or it could arrive after the release.
			beat, cancel := context.WithTimeout(ctx, max(lease/3, 10*time.Second))
			_ = h.renew(beat) // the next beat tries again
			cancel()
		}
	}()
	return h
}

// inDoubt reports whether the heartbeat has been silent for half the lease.
func (h *hold) inDoubt() bool {
	return h.lost.Load() || time.Since(time.Unix(0, h.renewed.Load())) > h.lease/2
}

// own reads a lock, and fails with ErrFenced, for good, unless it is still this one.
func (h *hold) own(ctx context.Context, object Object) (foundLock, error) {
	if h.lost.Load() {
		return foundLock{}, backend.ErrFenced
	}
	found, err := readLock(ctx, object)
	if errors.Is(err, ErrMissing) || err == nil && (found.ID != h.id || found.Loam == nil) {
		h.lost.Store(true)
		return found, backend.ErrFenced
	}
	return found, err
}

func (h *hold) renew(ctx context.Context) error {
	now := time.Now()
	for _, object := range h.locks {
		found, err := h.own(ctx, object)
		if err != nil {
			return err
		}
		found.Loam.Beat++
		_, err = object.Put(ctx, found.encode(), found.Content.Version)
		if errors.Is(err, ErrConflict) {
			_, err = h.own(ctx, object) // either another beat came first, or the lock is gone
		}
		if err != nil {
			return err
		}
	}
	h.renewed.Store(now.UnixNano())
	return nil
}
