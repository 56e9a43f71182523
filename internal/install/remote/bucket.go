package remote

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"loam/internal/install/archive"
)

// bucket is a cloud's store of objects.
type bucket interface {
	list(ctx context.Context, prefix string) (keys []string, err error)
	// open takes "" for the newest version.
	open(ctx context.Context, key, version string) (io.ReadCloser, error)
}

// object is what a URL names in a bucket.
type object struct {
	bucket
	key, version string
}

// buckets is the method for one cloud. A key that is not an archive's names the folder of objects below it.
type buckets func(ctx context.Context, u *url.URL) (object, error)

func (find buckets) file(ctx context.Context, u *url.URL, to io.Writer) error {
	o, err := find(ctx, u)
	if err != nil {
		return err
	}
	content, err := o.open(ctx, o.key, o.version)
	if err != nil {
		return err
	}
	defer content.Close()
	return copyAtMost(to, content, maxUnpackedBytes)
}

func (find buckets) folder(ctx context.Context, u *url.URL, dir string) error {
	o, err := find(ctx, u)
	if err != nil {
		return err
	}
	prefix := strings.TrimPrefix(strings.TrimSuffix(o.key, "/")+"/", "/")
	keys, err := o.list(ctx, prefix)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return fmt.Errorf(`the bucket has nothing under %q; for an archive whose name does not tell, add "archive=zip" or the like`, prefix)
	}
	return archive.Fill(dir, packageLimits(), func(folder *archive.Folder) error {
		for _, key := range keys {
			if strings.HasSuffix(key, "/") { // consoles mark a folder so
				continue
			}
			content, err := o.open(ctx, key, "")
			if err != nil {
				return err
			}
			err = folder.Add(strings.TrimPrefix(key, prefix), 0o644, 0, content)
			content.Close()
			if err != nil {
				return err
			}
		}
		return nil
	})
}
