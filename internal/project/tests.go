package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/install"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/state"
)

// Tests are a module's test files, with the modules and providers that they need.
type Tests struct {
	Root      *config.Tree
	Files     []*config.TestFile
	Modules   map[*config.TestRun]*config.Tree // what each run plans
	Providers provider.Factory

	project  *Project
	folder   string
	inFolder *variables
}

// LoadTests reads the test files that the filters name, or all, and installs what they lack. It reads no state.
func (p *Project) LoadTests(ctx context.Context, folder string, filters []string) (*Tests, diag.List) {
	paths, diags := p.selectTestFiles(folder, filters)
	if p.fails(diags) {
		return nil, diags
	}
	t := &Tests{Modules: map[*config.TestRun]*config.Tree{}, project: p, folder: filepath.Clean(folder), inFolder: p.variables}
	if t.folder != "." {
		t.inFolder = p.variables.withFolder(t.folder)
	}
	if p.fails(t.inFolder.problems) {
		return nil, t.inFolder.problems
	}
	installed, diags := p.installation(fetchMissing)
	if p.fails(diags) {
		return nil, diags
	}
	options := installed.treeOptions(ctx, p.treeOptions(ctx), nil)
	p.tree, diags = installed.tree(p.files, addr.Root, p.ConfigDir, options)
	if p.fails(diags) {
		return nil, diags
	}
	t.Root, diags = p.tree, nil
	for _, path := range paths {
		diags = append(diags, t.loadFile(ctx, installed, options, path)...)
	}
	if p.fails(diags) {
		return nil, diags
	}

	found := dependencies{needs: install.Needs{}}
	for _, tree := range append([]*config.Tree{p.tree}, p.helpers...) {
		found.add(addr.Root, tree)
	}
	_, diags = installed.Install(ctx, found.needs, install.Missing)
	t.Providers = p.newProviders(installed)
	return t, p.errorsOf(diags)
}

func (t *Tests) loadFile(ctx context.Context, installed *installation, options config.TreeOptions, path string) diag.List {
	p := t.project
	file, diags := p.files.TestFile(path)
	if diags.HasErrors() {
		return diags
	}
	t.Files = append(t.Files, file)
	for _, run := range file.Runs {
		t.Modules[run] = t.Root
		if run.Module == nil {
			continue
		}
		call := *run.Module
		call.Path = testModulePath(path, run.Name)
		tree, more := p.loadCall(ctx, installed, options, call)
		diags = append(diags, more...)
		if !more.HasErrors() {
			t.Modules[run], p.helpers = tree, append(p.helpers, tree)
		}
	}
	return diags
}

func (p *Project) selectTestFiles(folder string, filters []string) (paths []string, _ diag.List) {
	if !filepath.IsLocal(folder) {
		return nil, diag.Errorf("Invalid testing directory", "-test-directory must be a relative path inside the module's folder.")
	}
	if _, err := os.Stat(p.Host.Path(folder)); err != nil && folder != DefaultTestsFolder {
		p.warn("Test directory does not exist", "There is no folder %s, so only the module's own folder is searched.", folder)
	}
	all := slices.Sorted(slices.Values(p.testFiles(folder)))
	if len(filters) == 0 {
		return all, nil
	}
	for _, filter := range filters {
		if slices.Contains(all, filepath.Clean(filter)) {
			paths = append(paths, filepath.Clean(filter))
		} else {
			p.warn("Unknown test file", "-filter names %s, which is not one of this module's test files.%s",
				filter, diag.Suggest(filter, all))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// Given returns the value from outside that a test file sees, or cty.NilVal.
// The test folder's automatic files count for its own tests, and win there.
func (t *Tests) Given(file string, v *config.Variable) (engine.Input, diag.List) {
	if filepath.Dir(file) == t.folder {
		return t.inFolder.input(v)
	}
	return t.project.variables.input(v)
}

// Keep writes a state whose objects could not be destroyed to a new file that only its owner can read, and returns its path.
func (t *Tests) Keep(left *state.State) (string, error) {
	p := t.project
	if err := os.MkdirAll(p.Host.Path(p.dataDir), 0o755); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(p.Host.Path(p.dataDir), "left-by-test-*.tfstate")
	if err != nil {
		return "", err
	}
	return filepath.Join(p.dataDir, filepath.Base(file.Name())), errors.Join(state.Encode(file, left), file.Sync(), file.Close())
}
