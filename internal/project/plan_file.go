package project

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/state/encryption"
)

// savePlan writes the plan with all that it was made from, the warnings so far, and the diagnostics that the caller holds.
func (r *run) savePlan(ctx context.Context, path string, planned *plan.Plan, held diag.List) diag.List {
	sealed, diags := r.sealPlan(ctx, planned, held, nil)
	if r.fails(diags) {
		return diags
	}
	return WritePlan(r.Host, path, sealed)
}

// WritePlan stores the bytes of a saved plan.
func WritePlan(h host.Host, path string, data []byte) diag.List {
	return diag.FromError(cannotWritePlan, h.AsGiven(path, writePrivate(h.Path(path), data)))
}

const cannotWritePlan = "Failed to write plan file"

func (r *run) sealPlan(ctx context.Context, planned *plan.Plan, held diag.List, environment []byte) ([]byte, diag.List) {
	file, err := r.fileOf(planned)
	if file.Environment = environment; err == nil {
		file.Diagnostics, err = r.Console.Record(slices.Concat(r.warnings, held))
	}
	if err != nil {
		return nil, diag.FromError(cannotWritePlan, err)
	}
	return r.SealFile(ctx, file)
}

// SealFile encodes a plan, and encrypts it as the root asks.
func (p *Project) SealFile(ctx context.Context, file *plan.File) ([]byte, diag.List) {
	ciphers, diags := p.ciphers(ctx)
	if p.fails(diags) {
		return nil, diags
	}
	sealed, err := seal(ciphers.Plan, func(out io.Writer) error { return plan.Write(out, file) })
	return sealed, diag.FromError(cannotWritePlan, err)
}

// fileOf adds to a plan all that it was made from.
func (r *run) fileOf(planned *plan.Plan) (file *plan.File, err error) {
	file = &plan.File{
		Plan: planned, Sources: r.files.Snapshot(), ModuleDirs: map[addr.Module]string{},
		Workspace: r.workspace.name, Place: r.place(), Providers: r.installed.Versions(), HiddenKeys: r.Mask.Hidden(),
	}
	required, stored := r.tree.Requirements(), planned.Previous.Providers()
	maps.DeleteFunc(file.Providers, func(locked addr.Provider, _ string) bool {
		_, used := required[locked]
		return !used && !slices.Contains(stored, locked)
	})
	for _, t := range r.tree.All() {
		file.ModuleDirs[t.Path] = t.Dir
	}
	file.Backend, err = json.Marshal(r.backend.selected)
	return file, err
}

// place tells a person where the state is.
func (r *run) place() string {
	if r.store == nil {
		return r.savedPlace
	}
	return r.store.Place()
}

// ReadPlan reads a saved plan, which needs no provider.
func (p *Project) ReadPlan(ctx context.Context, path string) (*plan.File, diag.List) {
	if info, err := os.Stat(p.Host.Path(path)); err == nil && info.IsDir() {
		return nil, diag.Errorf("Failed to load the plan file", "%s is a folder. To work in it, put -chdir=%[1]s before the command.", path)
	}
	data, err := p.readFile(path)
	if err != nil {
		return nil, diag.FromError("Failed to load the plan file", err)
	}
	return p.DecodePlan(ctx, path, data)
}

func isSavedPlan(data []byte) bool { return plan.IsFile(data) || encryption.IsPlan(data) }

// DecodePlan opens the bytes of a saved plan, or of a root's part in one, that were read from path.
func (p *Project) DecodePlan(ctx context.Context, path string, data []byte) (*plan.File, diag.List) {
	ciphers, diags := p.ciphers(ctx)
	if plan.IsFile(data) { // not encrypted: the files on disk may be broken, and the plan's own copy says how the state is
		p.keys = nil
	} else if p.fails(diags) {
		return nil, diags
	}
	file, err := p.unsealPlan(ciphers, data)
	if err != nil {
		return nil, diag.Errorf("Failed to load the plan file", "%s: %s.", path, err)
	}
	return file, nil
}

func (p *Project) unsealPlan(ciphers encryption.Config, data []byte) (*plan.File, error) {
	plain, _, err := ciphers.Plan.Decrypt(data)
	if err != nil {
		return nil, err
	}
	file, err := plan.Decode(plain)
	if err == nil {
		p.Mask.Hide(slices.Concat(file.HiddenKeys, file.Prior.HiddenKeys)...)
	}
	return file, err
}

// loadSaved loads the configuration that a plan carries, with the providers that it was made with.
// From here on the project reads that configuration, not the disk's.
func (p *Project) loadSaved(ctx context.Context, file *plan.File, fetch fetching) (*run, diag.List) {
	installed, diags := p.installation(fetch)
	if p.fails(diags) {
		return nil, diags
	}
	p.files = config.NewLoader(config.SnapshotFiles(file.Sources))
	p.tree, diags = p.files.Tree(".", p.savedTreeOptions(ctx, file, installed))
	if diags.HasErrors() { // its warnings were shown with the plan
		return nil, diags
	}
	if diags := checkVersions(file.Providers, installed.Versions()); p.fails(diags) {
		return nil, diags
	}
	if fetch == fetchMissing {
		diags = installed.installMissing(ctx, p.tree, file.Previous.Providers())
		if p.fails(diags) {
			return nil, diags
		}
	}
	r := p.newRun(installed, file.Prior)
	r.savedPlace = file.Place
	return r, nil
}

func checkVersions(planned, locked map[addr.Provider]string) diag.List {
	for _, provider := range slices.SortedFunc(maps.Keys(planned), addr.Provider.Compare) {
		if locked[provider] != planned[provider] {
			return diag.Errorf("Inconsistent dependency lock file",
				"The plan was made with %s %s, but the lock file selects %s. Restore the lock file, or plan again.",
				provider, planned[provider], cmp.Or(locked[provider], "no version"))
		}
	}
	return nil
}

// savedTreeOptions loads a plan's configuration with the workspace, the variables and the modules that it was made with.
func (p *Project) savedTreeOptions(ctx context.Context, file *plan.File, installed *installation) config.TreeOptions {
	planned := slices.SortedFunc(maps.Keys(file.Providers), addr.Provider.Compare)
	options := p.savedOptions(ctx, file)
	options.Host = installed.Hosts(ctx, slices.Concat(file.Previous.Providers(), planned))
	return options
}

// savedOptions is the part of savedTreeOptions that needs no installation.
func (p *Project) savedOptions(ctx context.Context, file *plan.File) config.TreeOptions {
	early := eval.NewEarly(p.Host, file.Workspace, p.StartDir, func(v *config.Variable) (cty.Value, diag.List) {
		if !v.Ephemeral {
			return file.Variables[v.Name], nil
		}
		input, diags := p.variables.obtain(ctx, v)
		return input.Value, diags
	})
	locate := func(r config.ModuleRequest) (string, diag.List) { return file.ModuleDirs[r.Path], nil }
	return config.TreeOptions{Evaluate: early.Value, Locate: locate}
}
