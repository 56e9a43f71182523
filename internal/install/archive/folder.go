package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Limits bound what is put into one folder.
type Limits struct {
	Files int // folders count too
	Bytes int64
}

// Folder takes files whose names and sizes others chose. It makes no link, and writes nothing outside itself.
type Folder struct {
	root   *os.Root
	limits Limits
	taken  Limits
	filled bool // with more than folders
}

// Fill makes a folder, and has add put files into it. After a failure it may hold some of them.
func Fill(dir string, limits Limits, add func(*Folder) error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	folder := &Folder{root: root, limits: limits}
	err = add(folder)
	if err == nil && !folder.filled {
		return errors.New("it holds no files")
	}
	return err
}

// Add writes one entry, whose size is refused before any of its content is read.
// As in the reference tools, all that is no folder becomes a plain file, which only its owner may write.
func (f *Folder) Add(name string, mode fs.FileMode, size int64, content io.Reader) error {
	name, err := f.admit(name, size)
	if err != nil {
		return err
	}
	if mode.IsDir() {
		return f.root.MkdirAll(name, 0o755)
	}
	if err := f.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	f.filled = true
	room := f.limits.Bytes - f.taken.Bytes
	written, err := io.Copy(file, io.LimitReader(content, room+1))
	f.taken.Bytes += written
	if err == nil && written > room {
		err = f.tooLarge()
	}
	return errors.Join(err, file.Chmod(mode&0o755), file.Close())
}

// admit counts an entry, and returns its name within the folder.
func (f *Folder) admit(name string, size int64) (string, error) {
	f.taken.Files++
	steps := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '\\' })
	switch {
	case slices.Contains(steps, ".."):
		return "", fmt.Errorf(`the name %q has a ".." in it, which could lead out of the folder`, name)
	case f.taken.Files > f.limits.Files:
		return "", fmt.Errorf("it holds more than the limit of %d files", f.limits.Files)
	case size < 0 || size > f.limits.Bytes-f.taken.Bytes:
		return "", f.tooLarge()
	}
	return path.Join(".", name), nil
}

func (f *Folder) tooLarge() error {
	return fmt.Errorf("its files are larger than the limit of %d MiB", f.limits.Bytes>>20)
}
