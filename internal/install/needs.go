package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/install/lockfile"
	"loam/internal/install/versions"
)

// Needs lists providers with their version constraints. One that only the state uses has none.
type Needs map[addr.Provider][]string

// AddStored adds the providers that a state uses. A bare name from Terraform 0.12 stands for
// a needed provider of that type, or else for what host makes of it.
func (n Needs) AddStored(stored []addr.Provider, host func(addr.Provider) addr.Provider) {
	for _, provider := range stored {
		sameType := func(needed addr.Provider) bool { return needed.Type == provider.Type }
		if provider.Namespace == "" && (sameType(addr.Builtin()) || slices.ContainsFunc(slices.Collect(maps.Keys(n)), sameType)) {
			continue
		}
		provider = host(provider)
		n[provider] = slices.Clip(n[provider])
	}
}

// PublicHost tells which tool the project belongs to: Terraform's host if any provider has it, else OpenTofu's.
func (n Needs) PublicHost() string {
	for provider := range n {
		if provider.Host == addr.TerraformHost {
			return addr.TerraformHost
		}
	}
	return addr.OpenTofuHost
}

// Only narrows the needs to the named providers, if any are named.
func (n Needs) Only(sources []string) (Needs, error) {
	if len(sources) == 0 {
		return n, nil
	}
	chosen := Needs{}
	for _, source := range sources {
		named, err := addr.ParseProvider(source)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", source, err)
		}
		found := false
		for provider, constraints := range n {
			if standsFor(named, provider) {
				chosen[provider], found = constraints, true
			}
		}
		if !found {
			return nil, fmt.Errorf(`the configuration does not require %s; "loam providers" lists what it does`, named)
		}
	}
	return chosen, nil
}

// need is one provider that has to be installed, under its name in the lock file.
type need struct {
	provider    addr.Provider
	constraints versions.Constraints
}

func (p *Project) resolve(needs Needs) (resolved []need, diags diag.List) {
	merged := Needs{}
	for provider, constraints := range needs {
		if p.managed(provider) {
			name := p.lockedAs(provider)
			merged[name] = append(merged[name], constraints...)
		}
	}
	for _, provider := range slices.SortedFunc(maps.Keys(merged), addr.Provider.Compare) {
		constraints, err := versions.ParseConstraints(merged[provider]...)
		if err != nil {
			diags = append(diags, diag.Errorf("Invalid version constraint", "For the provider %s: %s.", provider.Short(), err)...)
		}
		resolved = append(resolved, need{provider, constraints})
	}
	return resolved, diags
}

// lockedEntry returns the provider's entry, which has no version where there is none, and refuses one that the constraints rule out.
func (p *Project) lockedEntry(n need) (lockfile.Entry, diag.List) {
	entry, ok := p.lock[n.provider]
	if ok && len(n.constraints) > 0 && !n.constraints.Allow(entry.Version) {
		return entry, diag.Errorf("Inconsistent dependency lock file",
			"The lock file holds %s at %s, but the configuration asks for %q.\n\nTo select a new version, run:\n  loam init -upgrade",
			n.provider, entry.Version, n.constraints)
	}
	return entry, nil
}

// parallelDownloads bounds the providers that are worked on at once.
const parallelDownloads = 8

// selectAll works on all needs in parallel, and returns their new entries.
func selectAll(needs []need, work func(need) (lockfile.Entry, diag.List)) (lockfile.File, diag.List) {
	entries := make([]lockfile.Entry, len(needs))
	var sink diag.Sink
	var group errgroup.Group
	group.SetLimit(parallelDownloads)
	for i, n := range needs {
		group.Go(func() error {
			var diags diag.List
			entries[i], diags = work(n)
			sink.Add(diags)
			return nil
		})
	}
	_ = group.Wait() // failures are in the sink
	selected := lockfile.File{}
	for i, n := range needs {
		selected[n.provider] = entries[i]
	}
	return selected, sink.List()
}

func sortedLines(lines []string) string {
	return strings.Join(slices.Sorted(slices.Values(lines)), "\n")
}

// failure makes a sentence of an error about a provider.
func (p *Project) failure(summary string, subject any, err error) diag.List {
	detail := p.relative(err).Error()
	if !strings.Contains(detail[max(0, strings.LastIndex(detail, "\n")):], "\n  ") {
		detail += "." // but not after a command, which people copy
	}
	return diag.Errorf(summary, "For %s: %s", subject, detail)
}
