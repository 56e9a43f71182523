package cli

import (
	"context"
	"path/filepath"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/install"
	"loam/internal/install/cliconfig"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
	"loam/internal/provider/plugin"
)

// installation joins a working folder's providers and modules to the loader and to the plugins.
type installation struct {
	*install.Project
	modules *modules.Installer
}

// openInstallation reads the CLI configuration, the lock file and modules.json. Downloads are told to report.
func openInstallation(h host.Host, rootDir, dataDir string, mode modules.Mode, report func(line string)) (*installation, diag.List) {
	settings, diags := cliconfig.Load(h)
	running := plugin.NewFactory(plugin.Options{Host: h})
	if diags = append(diags, diag.FromError("Invalid TF_REATTACH_PROVIDERS", running.Err())...); diags.HasErrors() {
		return nil, diags
	}
	project, more := install.Open(install.Options{
		Host: h, Dir: rootDir, DataDir: dataDir, Config: settings, Reattached: running.Reattached(), Report: report,
	})
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	installer, more := modules.Open(modules.Options{
		Host: h, Dir: filepath.Join(dataDir, "modules"), CacheDir: project.CacheDir, Registry: project.Registry, Mode: mode, Report: report,
	})
	return &installation{project, installer}, append(diags, more...)
}

// treeOptions adds Host and Locate. Stored lists the state's providers, where the state has been read.
func (in *installation) treeOptions(ctx context.Context, options config.TreeOptions, stored []addr.Provider) config.TreeOptions {
	options.Host = in.Hosts(ctx, stored)
	options.Locate = func(r config.ModuleRequest) (string, diag.List) {
		return in.modules.Locate(ctx, r.Path, r.Source, r.Version)
	}
	return options
}

// loadCall loads a module that stands outside the configuration's tree, as that of a test's run block does.
func (in *installation) loadCall(ctx context.Context, files *config.Loader, options config.TreeOptions, rootDir string, call config.ModuleRequest) (*config.Tree, diag.List) {
	dir := filepath.Join(rootDir, call.Source)
	if !config.IsLocalSource(call.Source) {
		var diags diag.List
		if dir, diags = in.modules.Locate(ctx, call.Path, call.Source, call.Version); diags.HasErrors() {
			return nil, diag.At(call.Range, diags)
		}
	}
	options.Locate = func(r config.ModuleRequest) (string, diag.List) {
		return in.modules.Locate(ctx, below(call.Path, r.Path), r.Source, r.Version)
	}
	tree, diags := files.Tree(dir, options)
	return tree, diag.At(call.Range, diags)
}

func below(parent, path addr.Module) addr.Module {
	for _, name := range path.Names() {
		parent = parent.Child(name)
	}
	return parent
}

// installMissing lets a command do without init, as long as no locked version would change.
func (in *installation) installMissing(ctx context.Context, tree *config.Tree, stored []addr.Provider) diag.List {
	needs := install.Needs(tree.Requirements())
	needs.AddStored(stored, in.Hosts(ctx, stored))
	_, diags := in.Install(ctx, needs, install.Missing)
	if in.modules.Downloaded() {
		diags = append(diags, in.recordModules(ctx, localModules(addr.Root, tree), needs)...)
	}
	return diags
}

// recordModules completes modules.json, so that the reference tools can use the folder too.
func (in *installation) recordModules(ctx context.Context, local []modules.Record, needs install.Needs) diag.List {
	return diag.FromError("Failed to record the installed modules", in.modules.Finish(ctx, local, needs.PublicHost()))
}

func localModules(parent addr.Module, tree *config.Tree) (records []modules.Record) {
	for _, t := range tree.All()[1:] {
		if config.IsLocalSource(t.Source) {
			records = append(records, modules.LocalRecord(below(parent, t.Path), t.Source, t.Dir))
		}
	}
	return records
}

// locate is the Locate of plugin.Options.
func (in *installation) locate(provider addr.Provider) (plugin.Package, error) {
	pkg, err := in.Locate(provider)
	return plugin.Package(pkg), err
}
