package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"

	"loam/internal/host"
	"loam/internal/state/backend"
)

type workspace struct {
	*Journal
	host          host.Host
	in, path      string // absolute; read from in until path has been written
	folder        string // absolute, and holds nothing but this workspace; "" for the default one
	shown, backup string // as given

	mu      sync.Mutex
	held    *os.File // the locked state file
	madeDir bool     // Lock made the state's folder
	wrote   bool
}

func (w *workspace) String() string { return w.shown }

func (w *workspace) Close() error { return w.Unlock(context.Background()) }

func (w *workspace) Backup() string {
	if state, err := os.Stat(w.in); err != nil || isPlaceholder(state) {
		return "" // whoever deletes a state means to start again
	}
	if backup, err := os.Stat(w.host.Path(w.backup)); err != nil || backup.Size() == 0 {
		return ""
	}
	return w.backup
}

func (w *workspace) Read(context.Context) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.read()
}

func (w *workspace) read() ([]byte, error) {
	if w.held != nil && w.in == w.path {
		if data, err := readAll(w.held); !isMidRewrite(data) {
			return data, err
		}
	}
	return readSettled(w.in)
}

func readAll(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	n, err := file.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// readSettled reads again if the lock's holder rewrote the file meanwhile.
func readSettled(path string) ([]byte, error) {
	for {
		before, err := os.Stat(path)
		if err != nil {
			return nil, unlessMissing(err)
		}
		data, err := robustio.ReadFile(path)
		if err != nil || !before.Mode().IsRegular() {
			return data, unlessMissing(err)
		}
		state := data
		if isMidRewrite(data) {
			state, err = readNext(path, data)
		}
		if isUnchanged(path, before, data) {
			return state, err
		}
	}
}

func isUnchanged(path string, before fs.FileInfo, data []byte) bool {
	if openFilesArePinned || isMidRewrite(data) { // Windows need not move a file's time until its writer closes it
		if again, _ := robustio.ReadFile(path); !bytes.Equal(data, again) {
			return false
		}
	}
	after, err := os.Stat(path)
	return err == nil && os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()) && before.Size() == after.Size()
}

func (w *workspace) Write(_ context.Context, data []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.checkLock(); err != nil {
		return err
	}
	if !w.wrote && w.backup != NoBackup {
		if err := w.backUp(); err != nil {
			return err
		}
	}
	w.wrote, w.in = true, w.path
	if w.held == nil {
		return WriteFile(w.path, data, modeOf(w.path))
	}
	if openFilesArePinned {
		return w.rewriteLocked(data)
	}
	return w.replaceLocked(data)
}

// backUp reads the state again, so that no run holds a copy that only a write would need.
func (w *workspace) backUp() error {
	original, err := w.read()
	if err != nil || len(original) == 0 {
		return err
	}
	return WriteFile(resolve(w.host.Path(w.backup)), original, modeOf(w.in))
}

// Delete removes the state's file last, since the lock is on it. Whatever another run makes in the folder after that stays.
func (w *workspace) Delete(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.checkLock(); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != stateName {
			err = errors.Join(err, robustio.RemoveAll(filepath.Join(w.folder, entry.Name())))
		}
	}
	if err == nil {
		err = unlessMissing(os.Remove(filepath.Join(w.folder, stateName)))
	}
	if err != nil {
		return err
	}
	if file := w.held; file != nil {
		w.held = nil
		err = retire(file, syncDir(w.folder))
	}
	return errors.Join(err, os.Remove(w.folder))
}

func (w *workspace) checkLock() error {
	if w.held != nil && !names(w.path, w.held) {
		return fmt.Errorf("%s was replaced or deleted: %w", w.shown, backend.ErrFenced)
	}
	return nil
}
