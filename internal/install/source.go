package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/install/cliconfig"
	"loam/internal/install/registry"
	"loam/internal/install/versions"
)

// offer is a release as one source has it: a folder, a zip file on disk, or else an archive to download.
type offer struct {
	registry.Archive
	dir, zip string
	origin   string // the registry that it comes from, if any
}

// methods lists the ways to install, in order of preference.
func (p *Project) methods() []cliconfig.Method {
	switch {
	case p.only != nil:
		return p.only
	case len(p.pluginDirs) > 0:
		return filesystemMirrors(p.pluginDirs)
	case p.Config.Methods != nil:
		return p.Config.Methods
	}
	// A provider that an implied folder holds is never downloaded.
	dirs, direct := p.Config.ImpliedMirrors(p.Dir), cliconfig.Method{Kind: cliconfig.Direct}
	for _, dir := range dirs {
		found, _ := fs.Glob(os.DirFS(p.Host.Path(dir)), "*/*/*") // the pattern is valid
		for _, source := range found {
			if provider, err := addr.ParseProvider(source); err == nil {
				direct.Exclude = append(direct.Exclude, cliconfig.Pattern(provider))
			}
		}
	}
	return append(filesystemMirrors(dirs), direct)
}

func filesystemMirrors(dirs []string) (methods []cliconfig.Method) {
	for _, dir := range dirs {
		methods = append(methods, cliconfig.Method{Kind: cliconfig.FilesystemMirror, Location: dir})
	}
	return methods
}

func (p *Project) methodsFor(provider addr.Provider) []cliconfig.Method {
	return slices.DeleteFunc(slices.Clone(p.methods()), func(m cliconfig.Method) bool { return !m.Covers(provider) })
}

func (p *Project) list(ctx context.Context, method cliconfig.Method, provider addr.Provider) (registry.Listing, error) {
	switch method.Kind {
	case cliconfig.Direct:
		return p.Registry.ProviderVersions(ctx, provider)
	case cliconfig.NetworkMirror:
		return p.Registry.MirrorVersions(ctx, method.Location, provider)
	case cliconfig.OCIMirror:
		return p.Registry.OCIVersions(ctx, method, provider)
	}
	entries, err := os.ReadDir(providerDir(p.Host.Path(method.Location), provider))
	if errors.Is(err, fs.ErrNotExist) {
		err = registry.ErrNotFound
	}
	var texts []string
	for _, entry := range entries {
		text, _, _ := strings.Cut(strings.TrimPrefix(entry.Name(), "terraform-provider-"+provider.Type+"_"), "_")
		texts = append(texts, text)
	}
	return registry.Listing{Versions: versions.ParseAll(texts)}, err
}

func (p *Project) ask(ctx context.Context, method cliconfig.Method, r registry.Release) (offer, error) {
	switch method.Kind {
	case cliconfig.Direct:
		archive, err := p.Registry.ProviderArchive(ctx, r)
		return offer{Archive: archive, origin: p.Registry.Origin(r.Provider.Host)}, err
	case cliconfig.NetworkMirror:
		archive, err := p.Registry.MirrorArchive(ctx, method, r)
		return offer{Archive: archive}, err
	case cliconfig.OCIMirror:
		archive, err := p.Registry.OCIArchive(ctx, method, r)
		return offer{Archive: archive}, err
	}
	local := registry.Archive{Trust: "unauthenticated"}
	if dir := unpackedDir(p.Host.Path(method.Location), r); exists(dir) {
		return offer{Archive: local, dir: dir}, nil
	}
	zip := filepath.Join(providerDir(p.Host.Path(method.Location), r.Provider), r.ArchiveName())
	if exists(zip) {
		return offer{Archive: local, zip: zip}, nil
	}
	return offer{}, registry.ErrNotFound
}

// newest returns the highest version that any method has and the constraints allow.
func (p *Project) newest(ctx context.Context, provider addr.Provider, constraints versions.Constraints) (versions.Version, error) {
	if len(constraints) == 0 {
		p.report(fmt.Sprintf("- Finding latest version of %s...", provider.Short()))
	} else {
		p.report(fmt.Sprintf("- Finding %s versions matching %q...", provider.Short(), constraints))
	}
	provider = p.soughtAs(ctx, provider)
	var all []versions.Version
	for _, method := range p.methodsFor(provider) {
		listing, err := p.list(ctx, method, provider)
		if err != nil && !errors.Is(err, registry.ErrNotFound) {
			return nil, err
		}
		for _, warning := range listing.Warnings {
			p.report(fmt.Sprintf("- The registry says of %s: %q", provider.Short(), warning))
		}
		all = append(all, listing.Versions...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s was not found %s.\n\nEach module must give the source of a provider outside the hashicorp namespace in "+
			`its required_providers. "loam providers" shows which modules ask for this one`, provider, p.searched(provider))
	}
	if v := constraints.Choose(all); v != nil {
		return v, nil
	}
	return nil, fmt.Errorf(`none of its releases meets the constraint %q. Available: %s.`+"\n\n"+
		`A prerelease must be named exactly. "loam providers" shows where each constraint comes from`, constraints, versions.Summary(all))
}

// first returns the offer of the first method that has the release.
func (p *Project) first(ctx context.Context, r registry.Release) (offer, error) {
	r.Provider = p.soughtAs(ctx, r.Provider)
	for _, method := range p.methodsFor(r.Provider) {
		o, err := p.ask(ctx, method, r)
		if !errors.Is(err, registry.ErrNotFound) {
			return o, err
		}
	}
	return offer{}, p.unavailable(r)
}

func (p *Project) unavailable(r registry.Release) error {
	return fmt.Errorf("%s has no package for %s %s", r, r.Platform, p.searched(r.Provider))
}

func (p *Project) searched(provider addr.Provider) string {
	var places []string
	for _, method := range p.methodsFor(provider) {
		place := method.Location
		if u, err := url.Parse(place); method.Kind == cliconfig.NetworkMirror && err == nil {
			place = u.Host + u.Path
		} else if method.Kind == cliconfig.Direct {
			place = p.Registry.Origin(provider.Host)
		} else if method.Kind == cliconfig.OCIMirror {
			place, _ = method.Repository(provider) // the search would have ended with this error
		}
		places = append(places, place)
	}
	if len(places) == 0 {
		return "because no method in the CLI configuration's provider_installation block covers it"
	}
	return "in " + strings.Join(places, " or ")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
