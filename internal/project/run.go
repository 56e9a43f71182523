package project

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/eval"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/provider/builtin"
	"loam/internal/provider/plugin"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/state/store"
)

// run is a configuration with its providers and a state, ready for the engine.
type run struct {
	*Project
	installed *installation
	engine    *engine.Engine

	store   *store.Store  // nil where the state came from a file, or none is needed
	state   *state.State  // with the providers' addresses of today
	inputs  engine.Inputs // where the command needs them
	schemas schema.Set    // once a plan has been shown
	rounds  engine.Rounds // those that have been applied

	savedPlace string     // that of the plan file which it was loaded from
	chronicle  *chronicle // nil until an apply begins
}

// fetching says whether a command installs the modules and providers that are missing.
type fetching bool

const (
	fetchMissing fetching = true
	fetchNothing fetching = false
)

// start opens the selected state, loads the configuration and gathers its inputs.
func (p *Project) start(ctx context.Context, use access, fetch fetching) (*run, diag.List) {
	stored, diags := p.openState(ctx, use, p.StateFiles)
	if p.fails(diags) {
		return nil, diags
	}
	return p.startFrom(ctx, stored, fetch)
}

func (p *Project) startFrom(ctx context.Context, stored *store.Store, fetch fetching) (*run, diag.List) {
	if diags := p.hosting.refuseRun(); diags != nil {
		return nil, diags
	}
	r, diags := p.load(ctx, stored.State(), fetch)
	if p.fails(diags) {
		return nil, diags
	}
	r.store = stored
	r.inputs, diags = p.variables.inputs(ctx, p.tree.Module)
	return r, p.errorsOf(diags)
}

// load loads the configuration, to be used with the given state.
func (p *Project) load(ctx context.Context, current *state.State, fetch fetching) (*run, diag.List) {
	installed, diags := p.installation(fetch)
	if p.fails(diags) {
		return nil, diags
	}
	p.tree, diags = installed.tree(p.files, addr.Root, p.ConfigDir, installed.treeOptions(ctx, p.treeOptions(ctx), current.Providers()))
	if p.fails(diags) {
		return nil, diags
	}
	if diags := adoptProviders(current, p.tree); p.fails(diags) {
		return nil, diags
	}
	if fetch == fetchMissing {
		diags = installed.installMissing(ctx, p.tree, current.Providers())
		if p.fails(diags) {
			return nil, diags
		}
	}
	return p.newRun(installed, current), nil
}

func (p *Project) installation(fetch fetching) (*installation, diag.List) {
	if fetch == fetchNothing {
		return p.openInstallation(modules.Offline)
	}
	installed, diags := p.openInstallation(modules.Missing)
	if p.fails(diags) {
		return nil, diags
	}
	return installed, p.errorsOf(installed.DevOverrideWarning())
}

// treeOptions tells the loader what early evaluation needs. An installation adds where modules and providers are.
func (p *Project) treeOptions(ctx context.Context) config.TreeOptions {
	return config.TreeOptions{Evaluate: p.early(ctx, p.workspace.name).Value}
}

func (p *Project) early(ctx context.Context, workspace string) *eval.Early {
	return eval.NewEarly(p.Host, workspace, p.StartDir, func(v *config.Variable) (cty.Value, diag.List) {
		input, diags := p.variables.obtain(ctx, v)
		return input.Value, diags
	})
}

// adoptProviders gives the state's providers the addresses that the configuration has for them.
func adoptProviders(current *state.State, tree *config.Tree) (diags diag.List) {
	current.ReplaceProviders(current.Aliases(slices.Collect(maps.Keys(tree.Requirements()))))
	for _, stored := range current.Providers() {
		if stored.Namespace == "" {
			diags = append(diags, diag.Errorf("Invalid legacy provider address",
				"The state names the provider %q as Terraform 0.12 did, and the configuration does not have exactly one of that name. "+
					"Say which is meant:\n  loam state replace-provider -- -/%[1]s NAMESPACE/%[1]s", stored.Type)...)
		}
	}
	return diags
}

func (p *Project) newRun(installed *installation, current *state.State) *run {
	return &run{Project: p, installed: installed, state: current, engine: &engine.Engine{
		Config: p.tree, Providers: p.newProviders(installed), Events: p.Console.Events(), Log: p.Log, Mask: p.Mask, Room: p.room(),
		Host: p.Host, OriginalDir: p.StartDir, Workspace: p.workspace.name, Parallelism: p.Parallelism, NoShortcuts: p.noShortcuts(),
	}}
}

// newProviders returns the providers of a run. None outlives the project.
func (p *Project) newProviders(installed *installation) *plugin.Factory {
	options := plugin.Options{
		Locate:  installed.locate,
		Builtin: map[addr.Provider]provider.Factory{addr.Builtin(): builtin.Factory(p.readRemoteState)},
		Host:    p.Host, Log: p.ProviderLog, Interactive: p.Interactive, Shared: p.caches().schemas, LeastCached: 1 << 20,
	}
	if cache := p.Host.CacheDir(); cache != "" && !p.noShortcuts() {
		options.CacheDir = filepath.Join(cache, "loam", "schemas")
	}
	factory := plugin.NewFactory(options)
	p.onClose(func() diag.List {
		factory.Close()
		return nil
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plugins = append(p.plugins, factory)
	return factory
}

func (p *Project) noShortcuts() bool { return p.Host.Getenv("LOAM_SHORTCUTS") == "off" }

// unlessInterrupted adds an error where the context ended and no other says so.
func unlessInterrupted(ctx context.Context, diags diag.List) diag.List {
	if ctx.Err() != nil && !diags.HasErrors() {
		return append(diags, diag.Errorf("Operation cancelled", "The run was interrupted. Every result up to then is recorded.")...)
	}
	return diags
}
