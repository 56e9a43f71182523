package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loam/internal/addr"
	"loam/internal/install/atomicfs"
	"loam/internal/install/checksum"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
)

var (
	errNotLocked = errors.New("the package matches none of the checksums in the lock file")
	errTampered  = errors.New("the archive does not have the checksum that its source published: " +
		"it was damaged or tampered with, so it was not used")
)

// obtained is a verified package, with what the lock file should learn of it.
type obtained struct {
	unpacked
	learned []lockfile.Hash
	trust   string
	origin  string // the registry that it came from, if any
}

// obtain returns a package of the release that has one of the locked hashes, if there are any:
// from the cache, else from the first method whose package does.
func (p *Project) obtain(ctx context.Context, r registry.Release, locked []lockfile.Hash) (obtained, error) {
	if found, ok := p.cache.find(r, locked); ok {
		return obtained{found, []lockfile.Hash{found.hash}, "from the shared cache", ""}, nil
	}
	var mismatch error
	asked := r.Provider
	r.Provider = p.soughtAs(ctx, asked)
	for _, method := range p.methodsFor(r.Provider) {
		o, err := p.ask(ctx, method, r)
		if errors.Is(err, registry.ErrNotFound) {
			continue
		} else if err != nil {
			return obtained{}, cmp.Or(mismatch, err)
		}
		pkg, err := p.take(ctx, o, r, locked)
		if !errors.Is(err, errNotLocked) {
			return obtained{pkg, o.HashesToLock(pkg.hash), o.Trust, o.origin}, err
		}
		mismatch = explainMismatch(asked, o)
	}
	return obtained{}, cmp.Or(mismatch, p.unavailable(r))
}

func explainMismatch(provider addr.Provider, o offer) error {
	switch {
	case provider.Host == addr.TerraformHost && o.origin == addr.OpenTofuHost:
		return fmt.Errorf("%w.\n\nThe lock file was probably written by Terraform. Loam downloads from %s, which makes its own "+
			"builds of some providers, and no matching copy is installed, cached or mirrored. To keep the locked "+
			"versions and add the checksums of these builds, run:\n  loam providers lock", errNotLocked, addr.OpenTofuHost)
	case o.origin == "":
		return fmt.Errorf("%w.\n\nEither the package has changed, or the lock file has checksums only for other platforms. "+
			`If you trust the mirror, add its checksums with "loam providers lock" and -fs-mirror, -net-mirror or -oci-mirror`,
			errNotLocked)
	}
	return fmt.Errorf("%w.\n\nEither the package has changed, or the lock file has checksums only for other platforms. "+
		"If you trust %s, add its checksums with:\n  loam providers lock", errNotLocked, o.origin)
}

// take verifies an offer's package. An archive goes into the cache; a folder is used where it is.
func (p *Project) take(ctx context.Context, o offer, r registry.Release, locked []lockfile.Hash) (unpacked, error) {
	var pkg unpacked
	var err error
	if o.dir == "" {
		pkg, err = p.takeArchive(ctx, o, r, locked)
	} else {
		pkg, err = p.cache.inspect(o.dir, r.Provider)
	}
	if err == nil && !p.cache.accepts(locked, pkg.hash) {
		err = errNotLocked
	}
	return pkg, err
}

func (p *Project) takeArchive(ctx context.Context, o offer, r registry.Release, locked []lockfile.Hash) (unpacked, error) {
	if o.zip != "" {
		hash, err := p.cache.memo.Zip(o.zip)
		if err != nil {
			return unpacked{}, err
		}
		o.Hashes = []lockfile.Hash{hash}
	}
	r.Provider.Host = cmp.Or(o.origin, r.Provider.Host) // the cache files a build under the registry that made it
	release, err := p.cache.hold(ctx, r)
	if err != nil {
		return unpacked{}, err
	}
	defer release()
	if found, ok := p.cache.find(r, o.Hashes); ok {
		return found, nil
	}
	scratch, err := p.cache.scratch(r)
	if err != nil {
		return unpacked{}, err
	}
	defer os.RemoveAll(scratch)
	zip := cmp.Or(o.zip, filepath.Join(scratch, "archive.zip"))
	names, err := p.download(ctx, o, r, zip)
	if err != nil {
		return unpacked{}, err
	}
	pkg, err := p.cache.unpack(zip, scratch, r.Provider)
	if err != nil {
		return unpacked{}, err
	}
	// A registry's build is worth keeping even so: it is what the remedy for a mismatch will need.
	if o.origin == "" && !overlap(locked, names) && !p.cache.accepts(locked, pkg.hash) {
		return unpacked{}, errNotLocked
	}
	return p.cache.add(r, pkg, names)
}

// download brings an offer's archive to path, unless it is there, and checks it against the published hashes.
// It returns the archive's checksum.ZipNames.
func (p *Project) download(ctx context.Context, o offer, r registry.Release, path string) ([]lockfile.Hash, error) {
	var err error
	if o.URL != nil {
		err = p.Registry.Download(ctx, o.URL, path, p.progress(r))
	} else if o.Layer != nil {
		err = o.Layer.Save(ctx, path, registry.MaxArchive, p.progress(r))
	}
	if err != nil {
		return nil, err
	}
	names, err := checksum.ZipNames(path)
	if err != nil || len(o.Hashes) == 0 || overlap(o.Hashes, names) {
		return names, err
	}
	if !slices.ContainsFunc(o.Hashes, lockfile.Hash.OfContent) {
		return nil, errTampered
	}
	hash, err := checksum.ZipContent(path)
	if err != nil || !slices.Contains(o.Hashes, hash) {
		return nil, errTampered
	}
	return names, nil
}

func overlap(a, b []lockfile.Hash) bool {
	return slices.ContainsFunc(a, func(hash lockfile.Hash) bool { return slices.Contains(b, hash) })
}

// progress reports on a download every few seconds, so quick ones stay quiet.
func (p *Project) progress(r registry.Release) func(done, total int64) {
	last := time.Now()
	return func(done, total int64) {
		if time.Since(last) < 3*time.Second {
			return
		}
		last = time.Now()
		if total > 0 {
			p.report(fmt.Sprintf("- Downloading %s: %d%% of %d MB", r, 100*done/total, total/1e6))
		} else {
			p.report(fmt.Sprintf("- Downloading %s: %d MB", r, done/1e6))
		}
	}
}

// link makes a package appear in the data folder: as a link or, where the system allows none, a copy.
func link(dir, target string) error {
	target, err := filepath.EvalSymlinks(target)
	if err != nil {
		return err
	}
	// The data folder may itself be the mirror or the cache.
	if there, err := os.Stat(dir); err == nil {
		if wanted, err := os.Stat(target); err == nil && os.SameFile(there, wanted) {
			return nil
		}
	}
	return atomicfs.Build(dir, func(draft string) error {
		if os.Symlink(target, draft) == nil {
			return nil
		}
		return os.CopyFS(draft, os.DirFS(target))
	})
}
