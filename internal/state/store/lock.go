package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"loam/internal/diag"
	"loam/internal/state/backend"
	"loam/internal/version"
)

func lock(ctx context.Context, workspace backend.Workspace, options Options) diag.List {
	const summary = "Error acquiring the state lock"
	info := backend.NewLockInfo(options.Operation, version.Loam)
	deadline := time.Now().Add(options.LockTimeout)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		// Cancelling the request could leave a lock that was taken, with nobody to release it.
		err := workspace.Lock(context.WithoutCancel(ctx), info)
		if _, held := errors.AsType[*backend.LockedError](err); !held {
			return diag.FromError(summary, err)
		}
		if time.Now().After(deadline) {
			return diag.Errorf(summary, "Error message: %s\n\nThe lock keeps two runs from writing the state at once. "+
				"Wait for the other run to end, or let Loam wait with -lock-timeout=5m. "+
				"If the run is gone and its lock has stayed, release it with \"loam force-unlock ID\".", err)
		}
		if options.Waiting != nil {
			options.Waiting()
			options.Waiting = nil
		}
		select {
		case <-ctx.Done():
			return diag.Errorf(summary, "Interrupted while waiting: %s", err)
		case <-time.After(min(pause/2+rand.N(pause/2), time.Until(deadline))):
		}
	}
}

func (s *Store) unlock() diag.List {
	if !s.options.Lock {
		return nil
	}
	const summary = "Error releasing the state lock"
	err := s.workspace.Unlock(s.ctx)
	switch {
	case err == nil, errors.Is(err, backend.ErrFenced) && errors.Is(s.saveErr, backend.ErrFenced):
		return nil
	case errors.Is(err, backend.ErrFenced):
		return diag.Warnf("The state lock was lost", "Somebody else released or took the lock on %s during this run.", s.workspace)
	default:
		return diag.Errorf(summary, "Error message: %s\n\n"+
			"If the next run finds the state still locked, release the lock with \"loam force-unlock ID\".", err)
	}
}
