package local

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"

	"loam/internal/state/backend"
)

const (
	segmentSuffix = ".log"
	reserveName   = "reserve"
	reserveSize   = 256 << 10
)

// Journal is a backend.Journal in a private folder, which exists only while it holds a segment.
//
// It keeps a reserve of disk space. When the disk fills, the reserve makes room for the results of
// the operations under way, and Sync fails until it is back, so that no other operation begins.
type Journal struct {
	dir string

	mu       sync.Mutex
	reserved bool
	open     *os.File // the segment that was last appended to. Sync goes by path, and so notices its removal.
}

// NewJournal touches nothing.
func NewJournal(dir string) *Journal { return &Journal{dir: dir} }

func (j *Journal) file(segment string) string { return filepath.Join(j.dir, segment+segmentSuffix) }

// IsRemote implements backend.Journal.
func (*Journal) IsRemote() bool { return false }

// Segments implements backend.Journal.
func (j *Journal) Segments(context.Context) ([]backend.Segment, error) {
	entries, err := os.ReadDir(j.dir)
	var segments []backend.Segment
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), segmentSuffix); ok {
			data, err := robustio.ReadFile(j.file(name))
			if unlessMissing(err) != nil {
				return nil, err
			}
			segments = append(segments, backend.Segment{Name: name, Data: data})
		}
	}
	return segments, unlessMissing(err)
}

// Append implements backend.Journal.
func (j *Journal) Append(_ context.Context, segment string, offset int64, data []byte) error {
	if j.append(segment, offset, data) == nil {
		return nil
	}
	j.release()
	return j.append(segment, offset, data)
}

func (j *Journal) append(segment string, offset int64, data []byte) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if openFilesArePinned {
		defer j.closeOpen() // else a later run in this process could not remove the segment
	}
	if path := j.file(segment); offset == 0 || j.open == nil || j.open.Name() != path {
		flag := os.O_WRONLY
		if offset == 0 {
			flag |= os.O_CREATE
			if err := errors.Join(os.MkdirAll(filepath.Dir(j.dir), 0o755), os.MkdirAll(j.dir, 0o700)); err != nil {
				return err
			}
		}
		j.closeOpen()
		j.open, err = os.OpenFile(path, flag, 0o600)
		if err != nil {
			return err
		}
	}
	_, err = j.open.WriteAt(data, offset)
	if err != nil || offset > 0 {
		return err
	}
	return errors.Join(syncDir(j.dir), syncDir(filepath.Dir(j.dir)))
}

// closeOpen is called with mu held. A write that failed late is reported by Sync.
func (j *Journal) closeOpen() {
	if j.open != nil {
		j.open.Close()
		j.open = nil
	}
}

// Sync implements backend.Journal.
func (j *Journal) Sync(_ context.Context, segment string) error {
	file, err := os.OpenFile(j.file(segment), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return j.reserve()
}

func (j *Journal) reserve() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.reserved {
		return nil
	}
	filler := make([]byte, reserveSize)
	_, _ = rand.Read(filler) // so that no file system compresses it
	path := filepath.Join(j.dir, reserveName)
	err := os.WriteFile(path, filler, 0o600)
	j.reserved = err == nil
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

func (j *Journal) release() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reserved = false
	_ = os.Remove(filepath.Join(j.dir, reserveName))
}

// Remove implements backend.Journal.
func (j *Journal) Remove(_ context.Context, segment string) error {
	j.mu.Lock()
	j.closeOpen()
	j.mu.Unlock()
	if _, err := os.Lstat(j.file(segment)); err != nil {
		return unlessMissing(err)
	}
	if err := robustio.RemoveAll(j.file(segment)); err != nil {
		return err
	}
	if left, _ := os.ReadDir(j.dir); len(left) == 1 && left[0].Name() == reserveName {
		j.release()
	}
	if os.Remove(j.dir) == nil { // fails unless empty
		return syncDir(filepath.Dir(j.dir))
	}
	return syncDir(j.dir)
}
