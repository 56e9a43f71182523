package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"golang.org/x/term"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/provider/builtin"
	"loam/internal/provider/plugin"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/state/store"
)

// project is a configuration with its providers and its state, ready for the engine.
type project struct {
	tree      *config.Tree
	installed *installation
	engine    *engine.Engine
	schemas   schema.Set // once a plan has been made

	store *store.Store // nil where the state came from a file, or none is needed
	state *state.State // with the providers' addresses of today
}

// fetching says whether a command installs the modules and providers that are missing.
type fetching bool

const (
	fetchMissing fetching = true
	fetchNothing fetching = false
)

// openProject opens the selected state, and loads the configuration.
func (s *session) openProject(ctx context.Context, use access, fetch fetching) (*project, diag.List) {
	stored, diags := s.openState(ctx, use)
	if diags.HasErrors() {
		return nil, diags
	}
	p, more := s.loadProject(ctx, stored.State(), fetch)
	if p != nil {
		p.store = stored
	}
	return p, append(diags, more...)
}

// loadProject loads the configuration, to be used with the given state.
func (s *session) loadProject(ctx context.Context, current *state.State, fetch fetching) (*project, diag.List) {
	installed, diags := s.installation(fetch)
	if diags.HasErrors() {
		return nil, diags
	}
	tree, more := s.files.Tree(s.rootDir, installed.treeOptions(ctx, s.treeOptions(ctx), current.Providers()))
	s.tree = tree
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	if diags = append(diags, adoptProviders(current, tree)...); fetch == fetchMissing && !diags.HasErrors() {
		diags = append(diags, installed.installMissing(ctx, tree, current.Providers())...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return &project{tree: tree, installed: installed, engine: s.newEngine(tree, installed), state: current}, diags
}

func (s *session) installation(fetch fetching) (*installation, diag.List) {
	if fetch == fetchNothing {
		return openInstallation(s.host, s.rootDir, s.dataDir(), modules.Offline, func(string) {})
	}
	installed, diags := openInstallation(s.host, s.rootDir, s.dataDir(), modules.Missing, s.view().Line)
	if diags.HasErrors() {
		return nil, diags
	}
	return installed, append(diags, installed.DevOverrideWarning()...)
}

// adoptProviders gives the state's providers the addresses that the configuration has for them.
func adoptProviders(current *state.State, tree *config.Tree) (diags diag.List) {
	current.ReplaceProviders(current.Aliases(slices.Collect(maps.Keys(tree.Requirements()))))
	for _, stored := range current.Providers() {
		if stored.Namespace == "" {
			diags = append(diags, diag.Errorf("Invalid legacy provider address",
				"The state names the provider %q as Terraform 0.12 did, and the configuration does not have exactly one of that name. Say which is meant:\n  loam state replace-provider -- -/%[1]s NAMESPACE/%[1]s", stored.Type)...)
		}
	}
	return diags
}

// newProviders returns the providers of a run. None outlives the command.
func (s *session) newProviders(installed *installation) *plugin.Factory {
	options := plugin.Options{
		Locate:  installed.locate,
		Builtin: map[addr.Provider]provider.Factory{addr.Builtin(): builtin.Factory(s.readRemoteState)},
		Host:    s.host,
		Log:     s.providerLogger(),
	}
	if cache, err := os.UserCacheDir(); err == nil && !noShortcuts() {
		options.CacheDir, options.LeastCached = filepath.Join(cache, "loam", "schemas"), 1<<20
	}
	options.Interactive = term.IsTerminal(int(s.stdin.Fd()))
	factory := plugin.NewFactory(options)
	s.onKill(factory.Kill)
	s.onClose(func() diag.List {
		factory.Close()
		return nil
	})
	return factory
}

func (s *session) newEngine(tree *config.Tree, installed *installation) *engine.Engine {
	return &engine.Engine{
		Config: tree, Providers: s.newProviders(installed), Events: s.events(), Host: s.host, Log: s.log, Mask: &s.mask,
		Parallelism: s.parallelism, Workspace: s.workspace(), OriginalDir: s.originalDir, NoShortcuts: noShortcuts(),
	}
}

func noShortcuts() bool { return os.Getenv("LOAM_SHORTCUTS") == "off" }

// inputs returns the values of the root's variables that are set.
func (s *session) inputs(ctx context.Context, root *config.Module) (engine.Inputs, diag.List) {
	values, diags := s.givenValues()
	if diags = append(diags, undeclared(values, root)...); diags.HasErrors() {
		return nil, diags
	}
	inputs := engine.Inputs{}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		v, more := s.variable(ctx, root.Variables[name])
		if diags = append(diags, more...); v == cty.NilVal {
			continue
		}
		input := engine.Input{Value: v}
		if expr := values[name].expr; expr != nil {
			input.Range = expr.Range()
		}
		inputs[name] = input
	}
	return inputs, diags
}

func interrupted() diag.List {
	return diag.Errorf("Operation cancelled", "The run was interrupted. Every result up to then is recorded.")
}
