package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"

	"loam/internal/state/backend"
)

// shelf keeps each item in a file. Put compares and then writes, so only the state's lock keeps two writers apart for certain.
type shelf struct {
	prefix string // of the files' paths
	mode   fs.FileMode
}

// NewShelf returns a shelf of private files in a folder. It touches nothing.
func NewShelf(dir string) backend.Shelf { return shelf{dir + string(filepath.Separator), 0o600} }

func (w *workspace) Shelf() backend.Shelf { return besideState{w.path} }

// besideState is the shelf of a state file, whose mode it takes. Its files match "*.tfstate.*", which people have Git ignore.
type besideState struct{ path string }

func (b besideState) files() shelf { return shelf{b.path + ".", modeOf(b.path)} }

func (b besideState) Get(ctx context.Context, item backend.Item) ([]byte, backend.Revision, error) {
	return b.files().Get(ctx, item)
}

func (b besideState) Put(ctx context.Context, item backend.Item, data []byte, over backend.Revision) (backend.Revision, error) {
	if info, err := os.Stat(b.path); err == nil && !info.Mode().IsRegular() { // such as /dev/null
		return "", backend.ErrNoShelf
	}
	return b.files().Put(ctx, item, data, over)
}

func (b besideState) Remove(ctx context.Context, item backend.Item) error {
	return b.files().Remove(ctx, item)
}

func (s shelf) Get(_ context.Context, item backend.Item) ([]byte, backend.Revision, error) {
	data, err := robustio.ReadFile(s.prefix + string(item))
	if err != nil {
		return nil, "", unlessMissing(err)
	}
	return data, revisionOf(data), nil
}

func (s shelf) Put(ctx context.Context, item backend.Item, data []byte, over backend.Revision) (backend.Revision, error) {
	if _, now, err := s.Get(ctx, item); err != nil || now != over {
		return "", cmp.Or(err, backend.ErrChanged)
	}
	return revisionOf(data), WriteFile(s.prefix+string(item), data, s.mode)
}

func (s shelf) Remove(_ context.Context, item backend.Item) error {
	return robustio.RemoveAll(s.prefix + string(item))
}

func revisionOf(data []byte) backend.Revision {
	sum := sha256.Sum256(data)
	return backend.Revision(sum[:])
}
