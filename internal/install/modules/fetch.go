package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"

	"loam/internal/addr"
	"loam/internal/install/registry"
	"loam/internal/install/remote"
	"loam/internal/install/versions"
)

func (i *Installer) fetcher() remote.Fetcher {
	return remote.Fetcher{Host: i.Host, HTTP: i.Registry.HTTP(), OCI: i.Registry}
}

// fetch puts a package at dir, which does not exist, and returns the module's folder in it. A package that another
// module has is copied, not linked, because modules write into their own folders.
func (i *Installer) fetch(ctx context.Context, d *download, address remote.Address, dir string) (subdir string, err error) {
	d.tried = true
	switch {
	case d.stage != "":
		err = robustio.Rename(d.dir, dir)
		d.discardStage()
	case d.dir != "" && !isOnDisk(address.Package):
		err = copyPackage(dir, d.dir)
	default:
		err = i.fetchOnce(ctx, i.fetcher(), address.Package, dir)
	}
	if err != nil {
		return "", err
	}
	return remote.FindSubdir(dir, address.Subdir)
}

// copyPackage keeps the files' modes, which show in an archive that is made of them.
func copyPackage(to, from string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(filepath.Join(to, name), info.Mode())
	})
}

// resolve returns where a source is fetched from. For a registry's module, that is its newest allowed version.
func (i *Installer) resolve(ctx context.Context, s source, w wanted) (remote.Address, versions.Version, error) {
	if !s.inRegistry() {
		return s.address, nil, nil
	}
	all, err := i.versionsOf(ctx, s.registry)
	if err != nil {
		return remote.Address{}, nil, err
	}
	selected := versions.Newest(all, w.allow)
	if selected == nil {
		return remote.Address{}, nil, fmt.Errorf("no version matches %q. Available: %s", w.String(), versions.Summary(all))
	}
	address, err := i.locationOf(ctx, s.registry, selected)
	if err == nil {
		address, err = address.Within(s.address.Subdir)
	}
	return address, selected, err
}

// answer is what a registry said. It is asked once.
type answer[T any] struct {
	value T
	err   error
}

func (i *Installer) versionsOf(ctx context.Context, module registry.Module) ([]versions.Version, error) {
	listing := i.listings.Get(module, func() answer[[]versions.Version] {
		all, err := i.Registry.ModuleVersions(ctx, module)
		return answer[[]versions.Version]{all, err}
	})
	if errors.Is(listing.err, registry.ErrNotFound) {
		return nil, fmt.Errorf(`%s has no such module; check the spelling, and start a local folder with "./"`,
			i.Registry.Origin(cmp.Or(module.Host, addr.OpenTofuHost)))
	}
	return listing.value, listing.err
}

func (i *Installer) locationOf(ctx context.Context, module registry.Module, v versions.Version) (remote.Address, error) {
	location := i.locations.Get(module.String()+" "+v.String(), func() answer[string] {
		text, err := i.Registry.ModuleLocation(ctx, module, v)
		return answer[string]{text, err}
	})
	if location.err != nil {
		return remote.Address{}, location.err
	}
	address, err := remote.Parse(location.value)
	if err != nil {
		return address, fmt.Errorf("the registry gave the location %q: %w", Redact(location.value), err)
	}
	return address, nil
}
