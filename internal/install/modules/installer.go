// Package modules installs modules from registries, repositories and archives into the data folder,
// in the reference tools' layout. No message of it holds a credential.
package modules

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/go-version"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/graph"
	"loam/internal/host"
	"loam/internal/install/registry"
	"loam/internal/install/versions"
	"loam/internal/install/workdir"
)

// Mode says what an Installer may download.
type Mode int

const (
	// Offline downloads nothing: a module that is absent or outdated is an error.
	Offline Mode = iota
	// Missing downloads modules that are absent, or whose source or version no longer fits.
	Missing
	// Upgrade downloads every module afresh.
	Upgrade
)

// Options configure an Installer.
type Options struct {
	Host     host.Host // which every relative path starts from
	Dir      string    // .terraform/modules
	CacheDir string    // for the lock that processes in one working folder take turns by
	Registry *registry.Client
	Shelf    *Shelf // shared with other installers; may be nil
	Mode     Mode
	Report   func(line string) // progress
}

// Installer finds the modules of one configuration. It is safe for concurrent use.
type Installer struct {
	Options

	listings  graph.Memo[registry.Module, answer[[]versions.Version]]
	locations graph.Memo[string, answer[string]] // by module and version
	downloads sync.Map                           // package URL → *download

	mu       sync.Mutex
	records  map[string]Record
	fresh    map[string]bool   // keys installed in this run
	hostless map[string]source // those of them whose registry source gave no host
	scout    *scout            // nil outside FetchAhead
}

// Open reads modules.json. Unless it is offline, it removes the drafts of runs that were killed.
func Open(options Options) (*Installer, diag.List) {
	options.Host = workdir.Physical(options.Host)
	i := &Installer{Options: options, records: map[string]Record{}, fresh: map[string]bool{}, hostless: map[string]source{}}
	if i.Mode != Offline {
		i.drafts().Sweep(i.Host.Abs(i.Dir), i.Host.Abs("."))
	}
	return i, diag.FromError("Failed to read the list of installed modules", i.relative(i.readManifest()))
}

func (i *Installer) relative(err error) error { return workdir.Relative(i.Host, err) }

// Downloaded reports whether this run has installed any module.
func (i *Installer) Downloaded() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return len(i.fresh) > 0
}

// Locate returns the folder of a module with a source that is not local, and installs it as the mode allows.
func (i *Installer) Locate(ctx context.Context, path addr.Module, sourceText, constraint string) (string, diag.List) {
	s, allow, diags := parseCall(sourceText, constraint)
	if diags.HasErrors() {
		return "", diags
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	key := Key(path)
	summary, outdated := i.records[key].outdated(i.Host, s, allow)
	upgrade := i.upgrades(key)
	if outdated && i.Mode == Offline {
		return "", diag.Errorf(summary, `Run "loam init" to install %s from %s.`, path, Redact(s.String()))
	}
	if outdated || upgrade {
		err := i.exclusively(ctx, func() error {
			if _, still := i.records[key].outdated(i.Host, s, allow); !still && !upgrade {
				return nil
			}
			if err := i.scout.start(ctx); err != nil {
				return err
			}
			return i.install(ctx, key, s, allow)
		})
		if err != nil {
			return "", diag.Errorf("Failed to download module",
				"Could not install %s from %s: %s.", path, Redact(s.String()), i.relative(err))
		}
	}
	return filepath.FromSlash(i.records[key].Dir), nil
}

func (i *Installer) upgrades(key string) bool { return i.Mode == Upgrade && !i.fresh[key] }

// wanted is a module call's version constraint. Its rules are go-version's, not those for providers.
type wanted struct{ version.Constraints }

func (w wanted) allow(v versions.Version) bool {
	return w.Check(v) && (v.Prerelease() == "" || len(w.Constraints) > 0)
}

func parseCall(sourceText, constraint string) (source, wanted, diag.List) {
	s, err := parseSource(sourceText)
	if err != nil {
		return s, wanted{}, diag.Errorf("Unusable module source", "The source %q cannot be used: %s.", Redact(sourceText), err)
	}
	if constraint == "" {
		return s, wanted{}, nil
	}
	if !s.inRegistry() {
		return s, wanted{}, diag.Errorf("Invalid version constraint",
			`Only a module from a registry has a version. For a repository, put "?ref=" and a tag after the source, or "?tag=" for OCI.`)
	}
	constraints, err := version.NewConstraint(constraint)
	if err != nil {
		return s, wanted{}, diag.Errorf("Invalid version constraint", `%q is not a version constraint such as "~> 1.2".`, constraint)
	}
	return s, wanted{constraints}, nil
}

// outdated reports whether, and why, the record does not describe the module that is asked for.
func (r Record) outdated(h host.Host, s source, w wanted) (string, bool) {
	if _, err := os.Stat(h.Path(filepath.FromSlash(r.Dir))); err != nil {
		return "Module not installed", true
	}
	if installed, err := parseSource(r.Source); err != nil || !installed.same(s) {
		return "Module is installed from another source", true
	}
	if v, err := versions.Parse(r.Version); s.inRegistry() && (err != nil || !w.allow(v)) {
		return "Module is installed in another version", true
	}
	return "", false
}

func (i *Installer) install(ctx context.Context, key string, s source, w wanted) error {
	record := Record{Key: key, Source: s.String()}
	address, selected, err := i.resolve(ctx, s, w)
	if err != nil {
		return err
	}
	what := s.address.Package
	if s.inRegistry() {
		record.Version = selected.String()
		what = s.registry.String() + " " + record.Version
	}
	i.Report(fmt.Sprintf("Downloading %s for %s...", Redact(what), key))
	dir := filepath.Join(i.Dir, key)
	d := i.downloadOf(address.Package)
	d.mu.Lock()
	defer d.mu.Unlock()
	err = i.drafts().Build(i.Host.Path(dir), func(draft string) error {
		subdir, err := i.fetch(ctx, d, address, draft)
		record.Dir = filepath.ToSlash(filepath.Join(dir, subdir))
		if _, listed := i.records[key]; err != nil || !listed {
			return err
		}
		// After a crash, the old record must not describe the new files.
		delete(i.records, key)
		return i.writeManifest()
	})
	if err != nil {
		return err
	}
	i.records[key], i.fresh[key] = record, true
	d.dir = cmp.Or(d.dir, i.Host.Path(dir))
	if s.inRegistry() && s.registry.Host == "" {
		i.hostless[key] = s
	}
	i.Report(fmt.Sprintf("- %s in %s", key, filepath.FromSlash(record.Dir)))
	return i.writeManifest()
}
