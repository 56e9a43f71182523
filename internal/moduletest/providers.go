package moduletest

import (
	"context"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
	"loam/internal/provider"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

// connectAll gives a client to each of the test's provider blocks that the module or the state uses.
func (s *standIns) connectAll(ctx context.Context) diag.List {
	used := s.trial.usedProviders()
	diags := s.trial.checkUnserved(used, s.blocks)
	if diags.HasErrors() {
		return diags
	}
	for at := range used {
		s.covered[at.Provider] = true
	}
	for at := range used {
		if block := s.blocks[at]; block == nil {
			s.covered[at.Provider] = false
		} else if block.Mock == nil {
			diags = append(diags, s.configureAll(ctx, at, block)...)
		} else {
			client, err := s.trial.idle.get(ctx, s.trial.Providers, at.Provider)
			s.clients[at], diags = client, append(diags, cannotStart(at.Provider, err)...)
		}
	}
	return diags
}

func cannotStart(p addr.Provider, err error) diag.List {
	return diag.FromError("Cannot start the provider "+p.Short(), err)
}

// configureAll configures each instance of a real provider block.
func (s *standIns) configureAll(ctx context.Context, at addr.ProviderConfig, block *config.TestProvider) diag.List {
	if block.ForEach == nil {
		return s.configure(ctx, at, block, nil)
	}
	input, diags := s.trial.scope.input(block.ForEach)
	if diags.HasErrors() {
		return diags
	}
	ty := input.Value.Type()
	if input.Value.IsMarked() || input.Value.IsNull() || !isMapping(ty) && !ty.Equals(cty.Set(cty.String)) {
		return diag.ErrorAt(input.Range, "Invalid for_each argument", "Use a map, or strings wrapped in toset(). Neither may be sensitive.")
	}
	for key, element := range input.Value.Elements() {
		if !key.IsNull() {
			at.Key = addr.StringKey(key.AsString())
			diags = append(diags, s.configure(ctx, at, block, map[string]cty.Value{"key": key, "value": element})...)
		}
	}
	return diags
}

func (s *standIns) configure(ctx context.Context, at addr.ProviderConfig, block *config.TestProvider, each map[string]cty.Value) diag.List {
	refs, diags := config.BodyRefs(block.Body)
	refs = slices.DeleteFunc(refs, func(ref addr.Ref) bool { return ref.Kind == addr.RefEach && each != nil })
	scope, diags := s.trial.scope.context(refs, diags)
	if diags.HasErrors() {
		return diags
	}
	scope = scope.NewChild()
	scope.Variables = map[string]cty.Value{"each": cty.ObjectVal(each)}
	settings, more := s.trial.schemas[at.Provider].Config.Prepare(block.Body, expr.Optimize).Value(scope)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	settings, _ = value.Unmark(settings)
	calls := context.WithoutCancel(ctx)
	client, err := s.trial.Providers.Start(calls, at.Provider)
	if err != nil {
		return cannotStart(at.Provider, err)
	}
	disarm := context.AfterFunc(ctx, func() { _ = client.Stop(calls) }) // one that cannot stop early still ends its calls
	s.clients[at], s.closers = client, append(s.closers, func() { disarm(); client.Close() })
	more = client.ValidateConfig(calls, settings)
	if !more.HasErrors() {
		more = append(more, client.Configure(calls, settings)...)
	}
	return append(diags, diag.About(at.String(), diag.InBody(block.Body, block.Range, more))...)
}

func (s *standIns) close() {
	for _, closer := range s.closers {
		closer()
	}
}

// Provider implements engine.Overrides. A block without for_each serves every key.
func (s *standIns) Provider(at addr.ProviderConfig) (provider.Client, bool) {
	if client, found := s.clients[at]; found {
		return client, true
	}
	client, found := s.clients[at.Block()]
	return client, found
}

// Schema implements provider.Factory.
func (s *standIns) Schema(ctx context.Context, p addr.Provider) (*schema.Provider, error) {
	return s.trial.Providers.Schema(ctx, p)
}

// Start implements provider.Factory. It starts no process that would only validate.
func (s *standIns) Start(ctx context.Context, p addr.Provider) (provider.Client, error) {
	if s.covered[p] {
		return s.trial.idle.get(ctx, s.trial.Providers, p)
	}
	return s.trial.Providers.Start(ctx, p)
}

// idleProviders holds one process of each provider for the whole suite. It is never configured, so it
// can reach nothing: it validates and calls functions. Mocked runs need no other.
type idleProviders struct {
	mu      sync.Mutex
	clients map[addr.Provider]provider.Client
}

func (idle *idleProviders) get(ctx context.Context, factory provider.Factory, p addr.Provider) (provider.Client, error) {
	idle.mu.Lock()
	defer idle.mu.Unlock()
	if idle.clients[p] == nil {
		client, err := factory.Start(context.WithoutCancel(ctx), p)
		if err != nil {
			return nil, err
		}
		if idle.clients == nil {
			idle.clients = map[addr.Provider]provider.Client{}
		}
		idle.clients[p] = client
	}
	return borrowed{idle.clients[p]}, nil
}

func (idle *idleProviders) close() {
	for _, client := range idle.clients {
		client.Close()
	}
}

// borrowed is a shared process, which its user may not configure, stop or end.
type borrowed struct{ provider.Client }

func (borrowed) Stop(context.Context) error { return nil }
func (borrowed) Close()                     {}

func (borrowed) Configure(context.Context, cty.Value) diag.List {
	return diag.Errorf("Provider instance not present",
		"The module needs an instance of a provider that the test file's block lacks. Add its key to that block's for_each.")
}
