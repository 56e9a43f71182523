package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"loam/internal/addr"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
)

// Package is a provider that may be run. It converts to plugin.Package.
type Package struct {
	Path string // the executable
	Hash string // of the whole package; empty for a development override
}

// Locate returns the installed package of a provider, but only if it matches the lock file.
func (p *Project) Locate(provider addr.Provider) (Package, error) {
	if dir := p.Config.DevOverride(provider); dir != "" {
		path, err := executable(p.Host.Path(dir), provider)
		return Package{Path: path}, p.Host.AsGiven(dir, err)
	}
	provider = p.lockedAs(provider)
	entry, ok := p.lock[provider]
	if !ok {
		return Package{}, fmt.Errorf(`the lock file selects no version of %s; run "loam init"`, provider)
	}
	release := registry.Release{Provider: provider, Version: entry.Version, Platform: ThisPlatform}
	dir := p.installDir(release)
	if !exists(p.Host.Path(dir)) {
		return Package{}, fmt.Errorf(`%s is not installed in %s; run "loam init"`, release, p.DataDir)
	}
	hash, err := p.cache.memo.Package(p.Host.Path(dir))
	if err != nil {
		return Package{}, fmt.Errorf(`%s cannot be checked against the lock file: %w; run "loam init"`, release, p.relative(err))
	}
	if !p.cache.accepts(entry.Hashes, hash) {
		return Package{}, fmt.Errorf(`the package of %s in %s matches none of the checksums in %s, so it was not run; `+
			`"loam init" installs it again`, release, dir, lockfile.Name)
	}
	path, err := executable(p.Host.Path(dir), provider)
	return Package{path, string(hash)}, p.relative(err)
}

func (p *Project) installDir(r registry.Release) string {
	return unpackedDir(filepath.Join(p.DataDir, "providers"), r)
}

// providerDir is a provider's folder in a mirror, a cache or the data folder.
func providerDir(base string, provider addr.Provider) string {
	return filepath.Join(base, provider.Host, provider.Namespace, provider.Type)
}

func unpackedDir(base string, r registry.Release) string {
	return filepath.Join(providerDir(base, r.Provider), r.Version.String(), string(r.Platform))
}

// executable returns the path of the provider's program in an unpacked package.
func executable(dir string, provider addr.Provider) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	name := "terraform-provider-" + provider.Type
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), name); ok && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return filepath.Join(dir, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("the package holds no program whose name starts with %s", name)
}
