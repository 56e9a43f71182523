package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"loam/internal/host"
)

// disk is the method for this machine's files. A folder is linked, so that changes to it show at once.
type disk struct{ host host.Host }

func (d disk) path(u *url.URL) string {
	name := cmp.Or(u.RawPath, u.Path) // a path as people write it, where "%" is itself
	if drive := strings.TrimPrefix(name, "/"); filepath.VolumeName(drive) != "" {
		name = drive
	}
	return d.host.Path(filepath.FromSlash(name))
}

func (d disk) folder(_ context.Context, u *url.URL, dir string) error {
	target := d.path(u)
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is neither a folder nor an archive", target)
	case os.Symlink(target, dir) != nil: // Windows lets few users make links
		return os.CopyFS(dir, os.DirFS(target))
	}
	return nil
}

func (d disk) file(_ context.Context, u *url.URL, to io.Writer) error {
	file, err := os.Open(d.path(u))
	if err != nil {
		return err
	}
	defer file.Close()
	return copyAtMost(to, file, maxUnpackedBytes)
}
