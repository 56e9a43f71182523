package local

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"loam/internal/state/backend"
)

var errHeld = errors.New("the file is locked")

// The lock is on the state file, so where there is none an empty one is made. Its time of
// change tells it from a state that was truncated.
const placeholderTime = 1_000_000_000

func isPlaceholder(info fs.FileInfo) bool {
	return info.Size() == 0 && info.ModTime().Unix() == placeholderTime
}

func (w *workspace) infoPath() string {
	return w.host.Abs(filepath.Join(filepath.Dir(w.shown), "."+filepath.Base(w.shown)+".lock.info"))
}

func (*workspace) CanLock() bool { return true }

func (w *workspace) Lock(_ context.Context, info backend.LockInfo) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := os.Stat(filepath.Dir(w.path)); err != nil {
		w.madeDir = true
	}
	for w.held == nil {
		file, err := w.openOrCreate()
		if err != nil {
			return err
		}
		err = tryLock(file)
		if err == nil && names(w.path, file) {
			w.held = file
			break
		}
		_ = file.Close()
		if errors.Is(err, errHeld) {
			return w.lockedError()
		} else if err != nil {
			return err
		}
	}
	w.resumeRewrite()
	info.Path = w.shown
	encoded, _ := json.Marshal(info)
	_ = os.WriteFile(w.infoPath(), encoded, 0o600) // only informs: a full disk must not bar a plan
	return nil
}

func (w *workspace) openOrCreate() (*os.File, error) {
	if info, err := os.Stat(w.path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New(w.shown + " is not a regular file, so it cannot hold a state")
	}
	file, err := openShared(w.path, 0, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(w.path), 0o755); err != nil {
		return nil, err
	}
	file, err = openShared(w.path, os.O_CREATE, 0o666)
	if err == nil {
		_ = os.Chtimes(w.path, time.Time{}, time.Unix(placeholderTime, 0)) // else it passes for an empty state
	}
	return file, err
}

func (w *workspace) lockedError() error {
	locked := &backend.LockedError{}
	if encoded, err := os.ReadFile(w.infoPath()); err == nil {
		_ = json.Unmarshal(encoded, &locked.Holder) // the holder may be writing it just now
	}
	return locked
}

func (w *workspace) Unlock(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	file := w.held
	w.held = nil
	if file == nil {
		return nil
	}
	if !names(w.path, file) {
		_ = file.Close()
		return backend.ErrFenced
	}
	_ = robustio.RemoveAll(w.infoPath())
	if info, err := file.Stat(); err == nil && isPlaceholder(info) {
		_ = os.Remove(w.path)
		if w.madeDir {
			defer os.Remove(filepath.Dir(w.path)) // fails unless empty, which on Windows it is not while the file is open
		}
	}
	return retire(file, nil)
}

func (w *workspace) ForceUnlock(context.Context, string) error {
	file, err := openShared(w.path, 0, 0)
	if err == nil {
		defer file.Close()
		err = tryLock(file)
	}
	if errors.Is(err, errHeld) {
		return errors.New("a running process holds this state file's lock, and the lock ends only when that process does")
	}
	if unlessMissing(err) != nil {
		return err
	}
	return backend.ErrNotLocked
}
