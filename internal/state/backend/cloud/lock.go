package cloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/go-tfe"

	"loam/internal/state/backend"
	"loam/internal/state/backend/retry"
)

// The service's lock has a user and a reason, but no ID. So Loam puts its ID into the reason, and compares that before each change.
// On a server that gives no reason back, another run of the same user shows only by what it writes.

// lock is the handle's own, as the service described it.
type lock struct {
	holder, reason string // either may be empty
	sawState       bool   // so any change since is another holder's
	lost           bool
	releasing      bool // an Unlock failed, and may have arrived
}

func lockOf(r *record) *lock {
	return &lock{holder: r.Relationships.Holder.Data.ID, reason: r.Attributes.Reason}
}

func (l *lock) isOn(r *record) bool {
	if r == nil || !r.Attributes.Locked {
		return false
	}
	now := lockOf(r)
	return (l.holder == "" || l.holder == now.holder) && (l.reason == "" || l.reason == now.reason)
}

func reasonFor(info backend.LockInfo) string {
	return fmt.Sprintf("Locked by Loam %s with ID %s at %s for %s by %s",
		info.Version, info.ID, info.Created.Format(time.RFC3339), info.Operation, info.Who)
}

var loamsReason = regexp.MustCompile(`^Locked by Loam (\S*) with ID (\S+) at (\S+) for (\S*) by (.*)$`)

// anyLock is the ID that Terraform and OpenTofu give every lock of a workspace.
func (w *workspace) anyLock() string { return w.of.organization + "/" + w.name }

func (w *workspace) holder(r *record) backend.LockInfo {
	parts := loamsReason.FindStringSubmatch(r.Attributes.Reason)
	if parts == nil {
		return backend.LockInfo{ID: w.anyLock(), Path: w.String(), Who: r.Relationships.Holder.Data.ID, Info: r.Attributes.Reason}
	}
	created, _ := time.Parse(time.RFC3339, parts[3]) // it is only shown
	return backend.LockInfo{Version: parts[1], ID: parts[2], Created: created, Operation: parts[4], Who: parts[5], Path: w.String()}
}

func (*workspace) CanLock() bool { return true }

// lockRequest has the reason where the documentation puts it, and also where the library does.
type lockRequest struct {
	Reason string `json:"reason"`
	Data   struct {
		Attributes struct {
			Reason string `json:"reason"`
		} `json:"attributes"`
	} `json:"data"`
}

func (w *workspace) Lock(ctx context.Context, info backend.LockInfo) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, err := w.of.ensure(ctx, w.name)
	switch {
	case err != nil:
		return err
	case r.Attributes.Locked && w.holder(r).ID != info.ID:
		return &backend.LockedError{Holder: w.holder(r)}
	case r.Attributes.Locked: // an earlier attempt arrived
		w.lock = lockOf(r)
		return nil
	}
	request := lockRequest{Reason: reasonFor(info)}
	request.Data.Attributes.Reason = request.Reason
	answer, err := fetch[record](ctx, w.of.api, http.MethodPost, r.path("actions/lock"), &request)
	switch {
	case hasStatus(err, http.StatusConflict): // somebody was quicker, and the repeat says who
		return retry.Passing(&backend.LockedError{})
	case hasStatus(err, http.StatusNotFound):
		return fmt.Errorf("the token may not lock %s. A plan can do without, given -lock=false", w)
	case err == nil:
		w.lock = lockOf(&answer.Data)
	}
	return err
}

// fence returns the workspace if the handle still has its lock.
func (w *workspace) fence(ctx context.Context) (*record, error) {
	r, err := w.of.find(ctx, w.name)
	if err != nil {
		return nil, err
	}
	w.lock.lost = w.lock.lost || !w.lock.isOn(r)
	if !w.lock.lost && w.lock.reason == "" && w.lock.sawState {
		if err = w.checkUnchanged(ctx, r); errors.Is(err, backend.ErrChanged) {
			w.lock.lost = true
		}
	}
	if w.lock.lost {
		return nil, backend.ErrFenced
	}
	return r, err
}

func (w *workspace) Unlock(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.release(ctx)
}

func (w *workspace) release(ctx context.Context) error {
	if w.lock == nil {
		return nil
	}
	r, err := w.fence(ctx)
	if err == nil {
		if err = w.unlock(ctx, r, w.of.api.Workspaces.Unlock); hasStatus(err, http.StatusConflict) {
			err = backend.ErrFenced
		} else if err != nil {
			w.lock.releasing = true
		}
	}
	if err != nil && (!w.lock.releasing || !errors.Is(err, backend.ErrFenced)) {
		return err
	}
	w.lock = nil
	return nil
}

type unlocking func(ctx context.Context, workspaceID string) (*tfe.Workspace, error)

func (w *workspace) unlock(ctx context.Context, r *record, how unlocking) error {
	return run(ctx, func(ctx context.Context) error {
		_, err := how(ctx, r.ID)
		if errors.Is(err, tfe.ErrWorkspaceLockedStateVersionStillPending) { // whatever its status
			return retry.Passing(err)
		}
		return err
	})
}

// ForceUnlock first asks as the holder would, since forcing takes an administrator and discards an upload that is about to be finalized.
func (w *workspace) ForceUnlock(ctx context.Context, id string) error {
	r, err := w.of.find(ctx, w.name)
	switch {
	case err != nil:
		return err
	case r == nil || !r.Attributes.Locked:
		return backend.ErrNotLocked
	case id != w.holder(r).ID && !strings.EqualFold(id, w.anyLock()):
		return &backend.LockedError{Holder: w.holder(r)}
	}
	meant, brief := lockOf(r), retry.Policy{Retries: 3, First: 250 * time.Millisecond, Longest: time.Second}
	err = brief.Do(ctx, func(ctx context.Context) error { return w.end(ctx, meant, w.of.api.Workspaces.Unlock) })
	if _, refused := errors.AsType[refusal](err); !refused {
		return err
	}
	err = w.end(ctx, meant, w.of.api.Workspaces.ForceUnlock)
	switch {
	case hasStatus(err, http.StatusConflict):
		return backend.ErrNotLocked
	case hasStatus(err, http.StatusNotFound):
		return errors.New("the token may not force this lock. That takes an administrator of the workspace")
	}
	return err
}

// end looks again first. A request that failed may have released the lock that is meant, and another run may have locked since.
func (w *workspace) end(ctx context.Context, meant *lock, how unlocking) error {
	r, err := w.of.find(ctx, w.name)
	if err != nil || !meant.isOn(r) {
		return err
	}
	return w.unlock(ctx, r, how)
}
