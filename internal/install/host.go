package install

import (
	"context"
	"errors"
	"slices"
	"sync"

	"loam/internal/addr"
	"loam/internal/install/cliconfig"
	"loam/internal/install/registry"
)

// Hosts returns the function that completes a provider source without a host. It takes the public host
// that the state (stored) or the lock file already uses, else that of a reattached provider, else one
// that a mirror has, else OpenTofu's.
func (p *Project) Hosts(ctx context.Context, stored []addr.Provider) func(addr.Provider) addr.Provider {
	var mu sync.Mutex
	chosen := map[addr.Provider]addr.Provider{}
	return func(provider addr.Provider) addr.Provider {
		if provider.Host != "" {
			return provider
		}
		mu.Lock()
		defer mu.Unlock()
		if _, ok := chosen[provider]; !ok {
			chosen[provider] = p.chooseHost(ctx, provider, stored)
		}
		return chosen[provider]
	}
}

func (p *Project) chooseHost(ctx context.Context, provider addr.Provider, stored []addr.Provider) addr.Provider {
	if provider.Namespace == "" {
		provider.Namespace = "hashicorp"
	}
	// On a tie Terraform's host wins: OpenTofu reads such a state, but not the other way round.
	provider.Host = addr.TerraformHost
	candidates := []addr.Provider{provider, twin(provider)}
	for _, used := range [][]addr.Provider{stored, p.lock.Providers(), p.Reattached} {
		if i := slices.IndexFunc(candidates, func(c addr.Provider) bool { return slices.Contains(used, c) }); i >= 0 {
			return candidates[i]
		}
	}
	if !p.managed(provider) {
		return twin(provider)
	}
	for _, method := range p.methods() {
		order := candidates
		if isOCI(method) { // which Terraform cannot use
			order = []addr.Provider{twin(provider), provider}
		}
		for _, candidate := range order {
			if method.Kind != cliconfig.Direct && method.Covers(candidate) {
				// A mirror's failure is reported when the provider is installed.
				listing, _ := p.list(ctx, method, candidate)
				if len(listing.Versions) > 0 {
					return candidate
				}
			}
		}
	}
	if len(p.methodsFor(twin(provider))) == 0 && len(p.methodsFor(provider)) > 0 {
		return provider
	}
	return twin(provider)
}

// soughtAs returns the name to ask the methods for. OpenTofu reads Terraform's host in a state as its own, so a mirror that was
// made for it serves such a provider too, unless one has that under Terraform's host. Only an OCI mirror wins over a registry.
func (p *Project) soughtAs(ctx context.Context, provider addr.Provider) addr.Provider {
	other := twin(provider)
	own, others := p.methodsFor(provider), p.methodsFor(other)
	if slices.ContainsFunc(own, isDirect) {
		others = slices.DeleteFunc(others, func(m cliconfig.Method) bool { return !isOCI(m) })
	}
	if provider.Host != addr.TerraformHost || len(others) == 0 {
		return provider
	}
	if len(own) == 0 || !p.isMirrored(ctx, own, provider) && p.isMirrored(ctx, others, other) {
		return other
	}
	return provider
}

func isDirect(method cliconfig.Method) bool { return method.Kind == cliconfig.Direct }

// isMirrored also holds where an OCI mirror fails, which must be reported and not be gone around.
func (p *Project) isMirrored(ctx context.Context, methods []cliconfig.Method, provider addr.Provider) bool {
	return slices.ContainsFunc(methods, func(method cliconfig.Method) bool {
		if isDirect(method) {
			return false
		}
		listing, err := p.list(ctx, method, provider)
		return len(listing.Versions) > 0 || isOCI(method) && err != nil && !errors.Is(err, registry.ErrNotFound)
	})
}

// twin returns a public provider under the other public host, and any other provider as it is.
func twin(provider addr.Provider) addr.Provider {
	switch provider.Host {
	case addr.TerraformHost:
		provider.Host = addr.OpenTofuHost
	case addr.OpenTofuHost:
		provider.Host = addr.TerraformHost
	}
	return provider
}

// standsFor reports whether a name that the user gave, perhaps without a host, means the provider.
func standsFor(named, provider addr.Provider) bool {
	if named.Host == "" {
		named.Host = addr.OpenTofuHost
	}
	return named == provider || twin(named) == provider
}

// lockedAs returns the name under which the lock file holds a provider. After a switch of tools the
// state may use one public host and the lock file the other; the locked version holds for both.
func (p *Project) lockedAs(provider addr.Provider) addr.Provider {
	if _, own := p.lock[provider]; !own {
		if _, ok := p.lock[twin(provider)]; ok {
			return twin(provider)
		}
	}
	return provider
}
