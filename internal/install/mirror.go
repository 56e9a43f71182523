package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"loam/internal/diag"
	"loam/internal/install/atomicfs"
	"loam/internal/install/cliconfig"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
)

// Mirror downloads the providers from their registries into dir, which then serves as a filesystem
// mirror and, behind a static web server, as a network mirror. What dir holds already stays.
func (p *Project) Mirror(ctx context.Context, needs Needs, dir string, platforms []registry.Platform) diag.List {
	resolved, diags := p.resolve(needs)
	if diags.HasErrors() {
		return diags
	}
	p.UseOnly(cliconfig.Method{Kind: cliconfig.Direct})
	_, diags = selectAll(resolved, func(n need) (lockfile.Entry, diag.List) {
		entry, diags := p.pick(ctx, n)
		if diags.HasErrors() {
			return entry, diags
		}
		for _, platform := range platforms {
			r := registry.Release{Provider: n.provider, Version: entry.Version, Platform: platform}
			o, err := p.first(ctx, r)
			if err == nil {
				err = p.mirror(ctx, o, r, p.Host.Path(providerDir(dir, n.provider)), entry.Hashes)
			}
			if err != nil {
				return entry, p.failure("Failed to mirror a provider", r, err)
			}
			p.report(fmt.Sprintf("- Mirrored %s for %s (%s)", r, platform, o.Trust))
		}
		return entry, nil
	})
	return diags
}

// IgnoreLock makes the project act as if it had no lock file.
func (p *Project) IgnoreLock() { p.lock = lockfile.File{} }

func (p *Project) mirror(ctx context.Context, o offer, r registry.Release, dir string, locked []lockfile.Hash) error {
	var hashes []lockfile.Hash
	err := atomicfs.Build(filepath.Join(dir, r.ArchiveName()), func(draft string) (err error) {
		hashes, err = p.downloadLocked(ctx, o, r, draft, locked)
		return err
	})
	if err != nil {
		return err
	}
	version := registry.MirrorVersion{Archives: map[registry.Platform]registry.MirrorEntry{}}
	index := registry.MirrorIndex{Versions: map[string]struct{}{}}
	err = editJSON(filepath.Join(dir, r.Version.String()+".json"), &version, func() {
		version.Archives[r.Platform] = registry.MirrorEntry{Hashes: hashes, URL: url.PathEscape(r.ArchiveName())}
	})
	if err != nil {
		return err
	}
	return editJSON(filepath.Join(dir, "index.json"), &index, func() { index.Versions[r.Version.String()] = struct{}{} })
}

// editJSON reads a file, if it exists, into document, and writes that back after the edit.
func editJSON(path string, document any, edit func()) error {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, document)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	edit()
	text, err = json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return atomicfs.WriteFile(path, text, 0o644)
}
