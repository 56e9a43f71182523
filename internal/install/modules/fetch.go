package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"loam/internal/addr"
	"loam/internal/install/registry"
	"loam/internal/install/remote"
	"loam/internal/install/versions"
)

// fetch puts a package at dir, which does not exist, and returns the module's folder in it. A package fetched
// earlier in this run is copied, not linked, because modules write into their own folders.
func (i *Installer) fetch(ctx context.Context, address remote.Address, dir string) (subdir string, err error) {
	earlier, ok := i.fetched[address.Package]
	if ok && !strings.HasPrefix(address.Package, "file://") { // a folder on this machine is linked each time
		err = os.CopyFS(dir, os.DirFS(earlier))
	} else {
		err = remote.Fetcher{Host: i.Host, HTTP: i.Registry.HTTP()}.Fetch(ctx, address.Package, dir)
	}
	if err != nil {
		return "", err
	}
	return remote.FindSubdir(dir, address.Subdir)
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

func (i *Installer) versionsOf(ctx context.Context, module registry.Module) ([]versions.Version, error) {
	if all, ok := i.listings[module]; ok {
		return all, nil
	}
	all, err := i.Registry.ModuleVersions(ctx, module)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, fmt.Errorf(`%s has no such module; check the spelling, and start a local folder with "./"`,
			i.Registry.Origin(cmp.Or(module.Host, addr.OpenTofuHost)))
	} else if err != nil {
		return nil, err
	}
	i.listings[module] = all
	return all, nil
}

func (i *Installer) locationOf(ctx context.Context, module registry.Module, v versions.Version) (remote.Address, error) {
	name := module.String() + " " + v.String()
	if address, ok := i.locations[name]; ok {
		return address, nil
	}
	location, err := i.Registry.ModuleLocation(ctx, module, v)
	if err != nil {
		return remote.Address{}, err
	}
	address, err := remote.Parse(location)
	if err != nil {
		return address, fmt.Errorf("the registry gave the location %q: %w", Redact(location), err)
	}
	i.locations[name] = address
	return address, nil
}
