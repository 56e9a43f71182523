package depot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// folder is a place on a file system that has hard links. Its files are as open as the umask allows, since they are encrypted.
type folder string

// openFolder makes none, so that a share which is not mounted does not pass for an empty one.
func openFolder(dir string) (folder, error) {
	return folder(dir), folder(dir).check()
}

func (f folder) check() error {
	if info, err := os.Stat(string(f)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s names %s, which is no folder; make it, or mount it", PlaceVariable, f)
	}
	return nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// create links a whole file into place, which fails if one is there.
func (f folder) create(_ context.Context, name string, data []byte) error {
	dir := filepath.Dir(f.path(name))
	if err := f.check(); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	draft, err := os.OpenFile(filepath.Join(dir, "."+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), f.path(name))
}

func (f folder) read(_ context.Context, name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		return nil, cmp.Or(f.check(), err)
	}
	return data, nil
}

func (f folder) list(_ context.Context, dir string) (names []string, err error) {
	entries, err := os.ReadDir(f.path(dir))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, cmp.Or(f.check(), unlessMissing(err))
}

func (f folder) remove(_ context.Context, name string) error {
	return unlessMissing(os.Remove(f.path(name)))
}

func (f folder) removeAll(_ context.Context, dir string) error { return os.RemoveAll(f.path(dir)) }

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
