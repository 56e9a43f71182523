package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
)

// rescue is the local file that holds what the backend would not take.
type rescue struct {
	mu   sync.Mutex
	path string // the newest copy that was written
	err  error  // set if that copy is missing or out of date
}

// writeRescue tries the working folder, and then folders that may be on other disks.
func (s *Store) writeRescue() {
	r := &s.rescue
	r.mu.Lock()
	defer r.mu.Unlock()
	data, err := sealState(s.State(), s.options.Encryption.EncryptRecord) // what has cut off the backend may stop a program too
	r.err = err
	if err != nil {
		return
	}
	unique := "loam-errored-" + backend.NewID()[:8]
	places := []string{s.freeName("", "errored"), s.freeName(os.TempDir(), unique)}
	if home, err := s.options.Host.Home(); err == nil {
		places = append(places, s.freeName(home, unique))
	}
	if r.path != "" {
		places[0] = r.path
	}
	for _, path := range places {
		err := s.writeFile(path, data)
		r.err = errors.Join(r.err, err)
		if err == nil {
			if r.path != "" && r.path != path {
				_ = os.Remove(s.options.Host.Path(r.path)) // out of date
			}
			r.path, r.err = path, nil
			return
		}
	}
}

func (s *Store) writeFile(path string, data []byte) error {
	return s.options.Host.AsGiven(path, local.WriteFile(s.options.Host.Path(path), data, 0o600))
}

// removeRescue deletes the file once the backend holds all that it did.
func (s *Store) removeRescue() {
	r := &s.rescue
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.path != "" {
		_ = os.Remove(s.options.Host.Path(r.path)) // if it stays, its serial keeps it from being pushed over anything newer
	}
	r.path, r.err = "", nil
}

// freeName never names a file that exists, which may be all that is left of an earlier run.
func (s *Store) freeName(dir, stem string) string {
	for n := 1; ; n++ {
		path := numberedName(dir, stem, n)
		if _, err := os.Lstat(s.options.Host.Path(path)); err != nil {
			return path
		}
	}
}

func numberedName(dir, stem string, n int) string {
	if n > 1 {
		stem = fmt.Sprintf("%s-%d", stem, n)
	}
	return filepath.Join(dir, stem+".tfstate")
}

// lastObjects returns the last of the edits at each address, where that is an object.
func lastObjects(edits []state.Entry) []state.Entry {
	last := newLedger(state.New())
	last.apply(record{Edits: edits})
	return last.state.All()
}
