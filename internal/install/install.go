package install

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/install/atomicfs"
	"loam/internal/install/cliconfig"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
)

// Mode says how far an installation may change the lock file.
type Mode int

const (
	// Missing is for commands other than init. It adds providers to the lock file, changes no version
	// and drops nothing. It is silent, and touches no network, when nothing is missing.
	Missing Mode = iota
	// Init keeps locked versions, and makes the lock file list just what is needed.
	Init
	// Upgrade is Init with the newest versions that are allowed.
	Upgrade
	// ReadOnly installs just what the lock file says, and never writes it.
	ReadOnly
)

// Outcome says what became of the lock file.
type Outcome int

// The outcomes.
const (
	Untouched Outcome = iota
	Created
	Changed
)

// Install makes every needed provider ready for Locate. The lock file is written only if all succeed.
func (p *Project) Install(ctx context.Context, needs Needs, mode Mode) (Outcome, diag.List) {
	if p.Turn != nil {
		p.Turn.Lock()
		defer p.Turn.Unlock()
		if diags := p.readLock(); diags.HasErrors() {
			return Untouched, diags
		}
	}
	resolved, diags := p.resolve(needs)
	if diags.HasErrors() {
		return Untouched, diags
	}
	selected, diags := selectAll(resolved, func(n need) (lockfile.Entry, diag.List) { return p.install(ctx, n, mode) })
	if diags.HasErrors() || mode == ReadOnly {
		return Untouched, diags
	}
	for provider, entry := range p.lock {
		_, needed := needs[provider]
		_, twinNeeded := needs[twin(provider)]
		if _, ok := selected[provider]; !ok && (mode == Missing || p.Turn != nil || needed || twinNeeded) {
			selected[provider] = entry
		}
	}
	if mode != Missing {
		diags = append(diags, p.singlePlatformWarning(selected)...)
	}
	outcome, more := p.save(selected)
	return outcome, append(diags, more...)
}

func (p *Project) install(ctx context.Context, n need, mode Mode) (lockfile.Entry, diag.List) {
	tell := func(format string, args ...any) {
		if mode != Missing {
			p.report(fmt.Sprintf(format, args...))
		}
	}
	locked, conflict := p.lockedEntry(n)
	entry := locked
	switch {
	case mode == ReadOnly && locked.Version == nil:
		return entry, diag.Errorf("Provider is not in the lock file",
			"%s is needed but not locked, and the lock file is read-only.\n\nTo add it, run:\n  loam init", n.provider)
	case mode == Upgrade || locked.Version == nil:
		version, err := p.newest(ctx, n.provider, n.constraints)
		if err != nil {
			return entry, p.failure("Failed to query available provider packages", n.provider.Short(), err)
		}
		if locked.Version == nil || locked.Version.String() != version.String() {
			entry = lockfile.Entry{Version: version}
		}
	case conflict != nil:
		return entry, conflict
	default:
		tell("- Keeping the locked version of %s", n.provider.Short())
	}
	if mode != Missing || locked.Version == nil {
		entry.Constraints = n.constraints.String()
	}

	r := registry.Release{Provider: n.provider, Version: entry.Version, Platform: ThisPlatform}
	dir := p.Host.Path(p.installDir(r))
	// Nothing vouches for an installed package that is not locked, so that one is installed afresh.
	if len(entry.Hashes) > 0 || mode == Missing && locked.Version != nil {
		if pkg, ok := p.cache.check(dir, entry.Hashes); ok {
			tell("- Using previously-installed %s", r)
			if mode != Missing { // the reference tools run a package only by its "h1:" hash
				entry.Hashes = lockfile.Union(entry.Hashes, []lockfile.Hash{pkg.hash})
			}
			return entry, nil
		}
	}
	p.report(fmt.Sprintf("- Installing %s...", r))
	pkg, err := p.obtain(ctx, r, entry.Hashes)
	if err == nil {
		err = link(dir, pkg.dir)
	}
	if err != nil {
		return entry, p.failure("Failed to install provider", r, err)
	}
	p.report(fmt.Sprintf("- Installed %s (%s)", r, pkg.trust))
	var diags diag.List
	if len(entry.Hashes) == 0 && r.Provider.Host == addr.TerraformHost && pkg.origin == addr.OpenTofuHost {
		diags = diag.Warnf("Checksums are from OpenTofu's registry",
			"Loam downloads from %s, which makes its own builds of some providers. If Terraform later refuses "+
				`the lock file, "terraform providers lock" adds the checksums of the builds that it uses.`, pkg.origin)
	}
	if mode != Missing || len(entry.Hashes) == 0 {
		entry.Hashes = lockfile.Union(entry.Hashes, pkg.learned)
	}
	return entry, diags
}

// singlePlatformWarning names the new selections that will fail on any other platform.
func (p *Project) singlePlatformWarning(selected lockfile.File) diag.List {
	var lines []string
	for provider, entry := range selected {
		// An OCI mirror gives both hashes of one package.
		methods := append(p.methodsFor(provider), p.methodsFor(twin(provider))...)
		isSingle := len(entry.Hashes) == 1 || len(entry.Hashes) == 2 && slices.ContainsFunc(methods, isOCI)
		if isSingle && !slices.Equal(entry.Hashes, p.lock[provider].Hashes) {
			lines = append(lines, "  - "+provider.Short())
		}
	}
	if lines == nil {
		return nil
	}
	return diag.Warnf("Checksums cover only this platform",
		"These providers came from a mirror, so the lock file has their checksums only for %s:\n%s\n\n"+
			"To add another platform, run:\n  loam providers lock -platform=OS_ARCH", ThisPlatform, sortedLines(lines))
}

func isOCI(method cliconfig.Method) bool { return method.Kind == cliconfig.OCIMirror }

// save writes the lock file, unless its meaning would stay the same.
func (p *Project) save(selected lockfile.File) (Outcome, diag.List) {
	if maps.EqualFunc(p.lock, selected, lockfile.Entry.Equal) {
		return Untouched, nil
	}
	if err := atomicfs.WriteFile(p.Host.Path(p.lockPath()), selected.Format(), 0o644); err != nil {
		return Untouched, diag.FromError("Failed to update the dependency lock file", p.relative(err))
	}
	outcome := Changed
	if len(p.lock) == 0 {
		outcome = Created
	}
	p.lock = selected
	return outcome, nil
}
