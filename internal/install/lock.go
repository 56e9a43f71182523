package install

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loam/internal/diag"
	"loam/internal/install/checksum"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
)

// Lock adds to the lock file the hashes that the source has for the platforms. It keeps locked versions,
// installs nothing, and trusts the source even where the lock file has other hashes.
func (p *Project) Lock(ctx context.Context, needs Needs, platforms []registry.Platform) (Outcome, diag.List) {
	resolved, diags := p.resolve(needs)
	if diags.HasErrors() {
		return Untouched, diags
	}
	selected, diags := selectAll(resolved, func(n need) (lockfile.Entry, diag.List) {
		entry, diags := p.pick(ctx, n)
		if diags.HasErrors() {
			return entry, diags
		}
		for _, platform := range platforms {
			r := registry.Release{Provider: n.provider, Version: entry.Version, Platform: platform}
			p.report(fmt.Sprintf("- Fetching %s for %s...", r, platform))
			o, err := p.first(ctx, r)
			var hash lockfile.Hash
			if err == nil {
				hash, err = p.contentHash(ctx, o, r)
			}
			if err != nil {
				return entry, p.failure("Failed to get a provider's checksums", r, err)
			}
			p.report(fmt.Sprintf("- Retrieved %s for %s (%s)", r, platform, o.Trust))
			entry.Hashes = lockfile.Union(entry.Hashes, o.Siblings, []lockfile.Hash{hash})
		}
		return entry, nil
	})
	if diags.HasErrors() {
		return Untouched, diags
	}
	merged := maps.Clone(p.lock)
	maps.Copy(merged, selected)
	return p.save(merged)
}

// pick returns the locked entry, or else a new one for the newest version.
func (p *Project) pick(ctx context.Context, n need) (lockfile.Entry, diag.List) {
	entry, diags := p.lockedEntry(n)
	entry.Constraints = n.constraints.String()
	if entry.Version == nil {
		var err error
		entry.Version, err = p.newest(ctx, n.provider, n.constraints)
		if err != nil {
			diags = p.failure("Failed to query available provider packages", n.provider.Short(), err)
		}
	}
	return entry, diags
}

// contentHash returns a verified offer's "h1:" hash. Only packages that can run here are kept in the cache.
func (p *Project) contentHash(ctx context.Context, o offer, r registry.Release) (lockfile.Hash, error) {
	if r.Platform == ThisPlatform || o.dir != "" {
		pkg, err := p.take(ctx, o, r, nil)
		return pkg.hash, err
	}
	if o.zip != "" {
		return checksum.ZipContent(o.zip)
	}
	scratch, err := os.MkdirTemp("", "loam-lock-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	hashes, err := p.downloadLocked(ctx, o, r, filepath.Join(scratch, "archive.zip"), nil)
	if err != nil {
		return "", err
	}
	return hashes[0], nil
}

// downloadLocked downloads an archive that must have one of the locked hashes, if any.
// It returns its "h1:" hashes, of which the first is that of its files.
func (p *Project) downloadLocked(
	ctx context.Context, o offer, r registry.Release, path string, locked []lockfile.Hash,
) ([]lockfile.Hash, error) {
	names, err := p.download(ctx, o, r, path)
	if err != nil {
		return nil, err
	}
	hash, err := checksum.ZipContent(path)
	if err == nil && len(locked) > 0 && !slices.Contains(locked, hash) && !overlap(locked, names) {
		err = explainMismatch(r.Provider, o)
	}
	return append([]lockfile.Hash{hash}, names[1:]...), err
}
