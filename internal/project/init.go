package project

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/install"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
	"loam/internal/state"
)

// InitRequest says what Init does.
type InitRequest struct {
	FromModule  string // a source to copy into the empty folder first
	SkipBackend bool
	Backend     BackendSetup
	Modules     modules.Mode
	Providers   install.Mode
	PluginDirs  []string
	TestsFolder string
	// Starting is told of each stage as it begins. It may be nil.
	Starting func(InitStage)
}

// InitStage is a part of Init.
type InitStage uint8

// The stages, in order.
const (
	CopyingModule InitStage = iota
	SettingUpBackend
	InstallingModules
	InstallingProviders
)

// Initialized is the result of Init.
type Initialized struct {
	Empty    bool // the folder has no configuration, so nothing was done
	LockFile install.Outcome
}

type initializer struct {
	*Project
	request InitRequest
}

// Init sets up the backend, and installs modules and providers.
func (p *Project) Init(ctx context.Context, request InitRequest) (Initialized, diag.List) {
	p.inInit = true
	i := initializer{p, request}
	if diags := i.copyModule(ctx); p.fails(diags) {
		return Initialized{}, diags
	}
	if !i.holdsConfiguration() && len(p.testFiles(request.TestsFolder)) == 0 {
		return Initialized{Empty: true}, nil
	}
	installed, diags := p.openInstallation(request.Modules)
	if p.fails(diags) {
		return Initialized{}, diags
	}
	if err := installed.SetPluginDirs(request.PluginDirs); err != nil {
		return Initialized{}, diag.FromError("Failed to record -plugin-dir", err)
	}
	root, diags := p.files.Module(p.ConfigDir)
	if diags.HasErrors() { // its warnings come with the whole tree
		return Initialized{}, diags
	}
	current, diags := i.setUpBackend(ctx, root)
	if p.fails(diags) {
		return Initialized{}, diags
	}
	if len(root.Calls) > 0 {
		i.begin(InstallingModules)
	}
	needs, diags := p.installModules(ctx, installed, cmp.Or(current, state.New()).Providers(), request.TestsFolder)
	if p.fails(diags) {
		return Initialized{}, diags
	}
	i.begin(InstallingProviders)
	outcome, diags := installed.Install(ctx, needs, request.Providers)
	return Initialized{LockFile: outcome}, p.errorsOf(slices.Concat(diags, installed.DevOverrideWarning(), installed.ReattachedWarning()))
}

func (i initializer) begin(stage InitStage) {
	if i.request.Starting != nil {
		i.request.Starting(stage)
	}
}

// copyModule has an installation of its own, because the module may bring a lock file.
func (i initializer) copyModule(ctx context.Context) diag.List {
	if i.request.FromModule == "" {
		return nil
	}
	if i.holdsConfiguration() {
		return diag.Errorf("Can't populate non-empty directory",
			"-from-module needs a folder without configuration files. Use an empty one.")
	}
	installed, diags := i.openInstallation(modules.Missing)
	if i.fails(diags) {
		return diags
	}
	i.begin(CopyingModule)
	diags = installed.modules.CopyInto(ctx, i.request.FromModule, i.ConfigDir)
	i.readFolder() // it may have brought variable files
	return diags
}

// holdsConfiguration is true for a folder that cannot be read, so that loading it reports why.
func (i initializer) holdsConfiguration() bool {
	entries, err := os.ReadDir(i.Host.Path(i.ConfigDir))
	return err != nil || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := strings.TrimSuffix(entry.Name(), ".json")
		return !config.IsIgnoredFile(entry.Name()) && (strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu"))
	})
}

// setUpBackend returns the state, or nil where there is none to read.
func (i initializer) setUpBackend(ctx context.Context, root *config.Module) (*state.State, diag.List) {
	switch {
	case i.request.SkipBackend && root.Backend != nil:
		return nil, checkBackendType(root)
	case i.request.SkipBackend: // a local state still says which hosts to use, and reading it contacts nobody
		current, _ := i.ReadState(ctx)
		return current, nil
	}
	i.begin(SettingUpBackend)
	if diags := i.recordBackend(ctx); i.fails(diags) {
		return nil, diags
	}
	if chosen, diags := i.chooseWorkspace(ctx); i.fails(diags) || !chosen {
		return nil, diag.Errors(diags)
	}
	current, diags := i.ReadOutputs(ctx)
	// Terraform expects init to have made the workspace that a block names.
	if !diags.HasErrors() && !i.hosting.Exists && i.onlyWorkspace(i.backend.selected) != "" {
		diags = diag.FromError("Failed to create the workspace", i.hosting.service.Adopt(ctx, i.workspace.name))
	}
	return current, diags
}
