// Package remote fetches a module's package from a repository, an OCI registry, a web server, a bucket or a folder.
// It takes programs, proxies and credentials from a host alone, and none of its errors holds a credential.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"loam/internal/host"
	"loam/internal/install/archive"
	"loam/internal/install/registry"
)

// The limits of a package.
const (
	maxWebBytes      = 512 << 20
	maxUnpackedBytes = 1 << 30
	maxFiles         = 100_000
	maxDuration      = 30 * time.Minute
)

func packageLimits() archive.Limits { return archive.Limits{Files: maxFiles, Bytes: maxUnpackedBytes} }

// Fetcher gets packages.
type Fetcher struct {
	Host host.Host
	HTTP *http.Client
	OCI  *registry.Client

	referrals int // how many servers have passed this fetch on
}

// method is one way to reach packages. A URL is the method's own to change.
type method interface {
	// folder puts the folder at the URL at dir, which does not exist.
	folder(ctx context.Context, u *url.URL, dir string) error
	// file writes the content of the file at the URL.
	file(ctx context.Context, u *url.URL, to io.Writer) error
}

// Fetch puts the package of an Address at dir, which is absolute and does not exist.
// After a failure, dir may hold a part of it.
func (f Fetcher) Fetch(ctx context.Context, pkg, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	if err := f.fetch(ctx, pkg, dir); err != nil {
		return errors.New(strings.TrimSpace(scrub(err.Error(), pkg)))
	}
	return nil
}

func (f Fetcher) fetch(ctx context.Context, pkg, dir string) error {
	if isOCI(pkg) {
		return f.pull(ctx, pkg, dir)
	}
	by, u, err := f.route(pkg)
	if err != nil {
		return err
	}
	formatName, sumText := take(u, "archive"), take(u, "checksum")
	format := archive.OfFile(u.Path)
	if formatName != "" {
		format = archive.Named(formatName)
	}
	if format == 0 && sumText != "" {
		return errors.New(`only an archive can have a checksum; where the file's name does not tell, add "archive=zip" or the like`)
	} else if format == 0 {
		return by.folder(ctx, u, dir)
	}
	sum, err := f.checksum(ctx, sumText, u.Path)
	if err != nil {
		return err
	}
	packed, err := os.CreateTemp("", "loam-archive-")
	if err != nil {
		return err
	}
	defer os.Remove(packed.Name())
	err = errors.Join(by.file(ctx, u, sum.tee(packed)), packed.Close())
	if err == nil {
		err = sum.verify()
	}
	if err != nil {
		return err
	}
	return format.Unpack(packed.Name(), dir, packageLimits())
}

// route chooses the method for a package.
func (f Fetcher) route(pkg string) (method, *url.URL, error) {
	name, location := splitMethod(pkg)
	u, err := url.Parse(location)
	if err != nil {
		return nil, nil, errBadURL // the cause quotes the URL
	}
	if runtime.GOOS == "windows" && u.Scheme == "file" && strings.HasSuffix(u.Host, ":") { // a drive
		u.Host, u.Path = "", "/"+u.Host+u.Path
	}
	name = cmp.Or(name, u.Scheme)
	switch name {
	case "http", "https":
		return web{f}, u, nil
	case "git":
		return repository(f.cloneGit), u, nil
	case "hg":
		return repository(f.cloneMercurial), u, nil
	case "s3":
		return buckets(f.openS3), u, nil
	case "gcs":
		return buckets(f.openGCS), u, nil
	case "oci":
		return nil, nil, errors.New(`an OCI registry holds only whole modules, whose addresses start with "oci://"`)
	case "file":
		return disk{f.Host}, u, nil
	}
	return nil, nil, fmt.Errorf("%q is not supported: a module comes from a registry, or by git, hg, http, https, s3, gcs, oci or file",
		name)
}

// take removes a parameter that is meant for Loam, not for the server, and returns its value.
func take(u *url.URL, name string) string {
	query := u.Query()
	value := query.Get(name)
	query.Del(name)
	u.RawQuery = query.Encode()
	return value
}

// copyAtMost is io.Copy for a source of unknown size.
func copyAtMost(to io.Writer, from io.Reader, limit int64) error {
	n, err := io.Copy(to, io.LimitReader(from, limit+1))
	if n > limit {
		return tooLarge(limit)
	}
	return err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
}
