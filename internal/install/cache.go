package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"loam/internal/addr"
	"loam/internal/install/archive"
	"loam/internal/install/atomicfs"
	"loam/internal/install/checksum"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
)

// What a provider's archive may unpack to.
const (
	maxPackageFiles = 10_000
	maxPackageBytes = 4 << 30
)

// cache holds unpacked packages in the layout of an unpacked mirror, and is shared between projects,
// processes and tools. Packages appear in it whole, and none is trusted without hashing it.
// Loam's own files are under .loam-v1: a lock for each release, and for each archive that was
// unpacked a receipt, which gives the "h1:" hash of its files for each of its own hashes.
type cache struct {
	dir  string
	memo checksum.Memo
}

// unpacked is a package on disk.
type unpacked struct {
	dir  string
	hash lockfile.Hash
}

func (c cache) ownFile(kind, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(c.dir, ".loam-v1", hex.EncodeToString(sum[:])+"."+kind)
}

// accepts reports whether a package with the "h1:" hash meets a list of allowed hashes. An empty list allows all.
func (c cache) accepts(allowed []lockfile.Hash, hash lockfile.Hash) bool {
	return len(allowed) == 0 || slices.Contains(allowed, hash) || slices.ContainsFunc(allowed, func(zip lockfile.Hash) bool {
		receipt, _ := os.ReadFile(c.ownFile("receipt", string(zip))) // most archives have none
		return string(receipt) == string(hash)
	})
}

// check returns the package in dir if it is there and allowed.
func (c cache) check(dir string, allowed []lockfile.Hash) (unpacked, bool) {
	hash, err := c.memo.Package(dir)
	return unpacked{dir, hash}, err == nil && c.accepts(allowed, hash)
}

// find returns a cached build of the release, under either public host, that has one of the hashes.
func (c cache) find(r registry.Release, hashes []lockfile.Hash) (unpacked, bool) {
	if len(hashes) == 0 {
		return unpacked{}, false
	}
	for _, r.Provider = range slices.Compact([]addr.Provider{r.Provider, twin(r.Provider)}) {
		parent := filepath.Dir(unpackedDir(c.dir, r))
		entries, _ := os.ReadDir(parent) // absent until the first download
		for _, entry := range entries {
			if platform, _, _ := strings.Cut(entry.Name(), "-"); platform == string(r.Platform) {
				if found, ok := c.check(filepath.Join(parent, entry.Name()), hashes); ok {
					return found, true
				}
			}
		}
	}
	return unpacked{}, false
}

// hold makes other processes wait for the release, so that only one downloads it.
func (c cache) hold(ctx context.Context, r registry.Release) (release func(), err error) {
	release, err = atomicfs.Lock(ctx, c.ownFile("lock", r.String()))
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the provider cache cannot be written: %w; set TF_PLUGIN_CACHE_DIR to a folder that can", err)
	}
	return release, err
}

// scratch returns an empty folder for a release that is held. What a killed process left there is removed.
func (c cache) scratch(r registry.Release) (string, error) {
	dir := c.ownFile("scratch", r.String())
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o755)
}

// unpack extracts an archive into a scratch folder.
func (c cache) unpack(zip, scratch string, provider addr.Provider) (unpacked, error) {
	dir := filepath.Join(scratch, "package")
	if err := archive.Zip.Unpack(zip, dir, archive.Limits{Files: maxPackageFiles, Bytes: maxPackageBytes}); err != nil {
		return unpacked{}, err
	}
	return c.inspect(dir, provider)
}

// inspect hashes a folder, which must hold the provider's program.
func (c cache) inspect(dir string, provider addr.Provider) (unpacked, error) {
	if _, err := executable(dir, provider); err != nil {
		return unpacked{}, err
	}
	hash, err := c.memo.Package(dir)
	return unpacked{dir, hash}, err
}

// add moves a verified package in. Other projects may link to a different build of the same release,
// so such a build stays, and the new one stands beside it.
func (c cache) add(r registry.Release, pkg unpacked, zipNames []lockfile.Hash) (unpacked, error) {
	for _, name := range zipNames {
		if err := atomicfs.WriteFile(c.ownFile("receipt", string(name)), []byte(pkg.hash), 0o644); err != nil {
			return unpacked{}, err
		}
	}
	if found, ok := c.find(r, []lockfile.Hash{pkg.hash}); ok {
		return found, nil
	}
	dir := unpackedDir(c.dir, r)
	if exists(dir) {
		dir += "-" + strings.TrimPrefix(string(zipNames[0]), "zh:")[:12]
	}
	return unpacked{dir, pkg.hash}, atomicfs.Build(dir, func(draft string) error { return robustio.Rename(pkg.dir, draft) })
}
