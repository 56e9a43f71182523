package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/state/backend/local"
	"loam/internal/state/encryption"
)

// savePlan writes the plan with all that it was made from. Only its owner can read the file.
func (s *session) savePlan(ctx context.Context, path string, p *project, planned *plan.Plan) diag.List {
	selected, diags := s.selectedBackend(ctx)
	if diags.HasErrors() {
		return diags
	}
	file := &plan.File{Plan: planned, Sources: s.files.Snapshot(), ModuleDirs: map[addr.Module]string{}, Workspace: s.workspace(), Providers: p.installed.Versions()}
	file.Place = p.store.Place()
	required, stored := p.tree.Requirements(), planned.Previous.Providers()
	maps.DeleteFunc(file.Providers, func(locked addr.Provider, _ string) bool {
		_, used := required[locked]
		return !used && !slices.Contains(stored, locked)
	})
	for _, t := range p.tree.All() {
		file.ModuleDirs[t.Path] = t.Dir
	}
	ciphers, diags := s.encryption(ctx)
	if diags.HasErrors() {
		return diags
	}
	var data bytes.Buffer
	var sealed []byte
	var err error
	if file.Backend, err = json.Marshal(selected); err == nil {
		err = plan.Write(&data, file)
	}
	if err == nil {
		sealed, err = ciphers.Plan.Encrypt(data.Bytes())
	}
	if err == nil {
		err = writePrivate(path, sealed)
	}
	return diag.FromError("Failed to write plan file", err)
}

// writePrivate replaces a file in one step. A device or a pipe, such as /dev/null, is written to and stays what it is.
func writePrivate(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o600)
	}
	return local.WriteFile(path, data, 0o600)
}

func (s *session) readPlan(ctx context.Context, path string) (*plan.File, diag.List) {
	data, err := s.readFile(path)
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		return nil, diag.Errorf("Failed to load the plan file", "%s is a folder. To work in it, put -chdir=%[1]s before the command.", path)
	} else if err != nil {
		return nil, diag.FromError("Failed to load the plan file", err)
	}
	return s.decodePlan(ctx, path, data)
}

func (s *session) decodePlan(ctx context.Context, path string, data []byte) (*plan.File, diag.List) {
	ciphers, diags := s.encryption(ctx)
	if plan.IsFile(data) { // not encrypted: the files on disk may be broken, and the plan's own copy says how the state is
		s.ciphers = nil
	} else if diags.HasErrors() {
		return nil, diags
	}
	file, err := openPlan(ciphers, data)
	if err != nil {
		return nil, diag.Errorf("Failed to load the plan file", "%s: %s.", path, err)
	}
	s.mask.Hide(file.Prior.HiddenKeys...)
	return file, nil
}

func openPlan(ciphers encryption.Config, data []byte) (*plan.File, error) {
	plain, _, err := ciphers.Plan.Decrypt(data)
	if err != nil {
		return nil, err
	}
	return plan.Decode(plain)
}

// loadSavedProject loads the configuration that a plan carries, with the providers that it was made with.
func (s *session) loadSavedProject(ctx context.Context, file *plan.File, fetch fetching) (*project, diag.List) {
	installed, diags := s.installation(fetch)
	if diags.HasErrors() {
		return nil, diags
	}
	planned := slices.SortedFunc(maps.Keys(file.Providers), addr.Provider.Compare)
	s.files = config.NewLoader(config.SnapshotFiles(file.Sources))
	tree, more := s.savedTree(ctx, file, installed, s.files)
	s.tree = tree
	if more.HasErrors() { // its warnings were shown with the plan
		return nil, append(diags, more...)
	}
	locked := installed.Versions()
	for _, provider := range planned {
		if locked[provider] != file.Providers[provider] {
			return nil, diag.Errorf("Inconsistent dependency lock file", "The plan was made with %s %s, but the lock file selects %s. Restore the lock file, or plan again.",
				provider, file.Providers[provider], cmp.Or(locked[provider], "no version"))
		}
	}
	if fetch == fetchMissing {
		diags = append(diags, installed.installMissing(ctx, tree, file.Previous.Providers())...)
	}
	return &project{tree: tree, installed: installed, engine: s.newEngine(tree, installed), state: file.Prior}, diags
}

// savedTree loads a plan's configuration from a loader of its sources.
func (s *session) savedTree(ctx context.Context, file *plan.File, in *installation, files *config.Loader) (*config.Tree, diag.List) {
	planned := slices.SortedFunc(maps.Keys(file.Providers), addr.Provider.Compare)
	options := in.treeOptions(ctx, s.treeOptions(ctx), slices.Concat(file.Previous.Providers(), planned))
	options.Workspace = file.Workspace
	options.Inputs = func(v *config.Variable) (cty.Value, diag.List) {
		if v.Ephemeral {
			return s.variable(ctx, v)
		}
		return file.Variables[v.Name], nil
	}
	options.Locate = func(r config.ModuleRequest) (string, diag.List) { return file.ModuleDirs[r.Path], nil }
	return files.Tree(".", options)
}
