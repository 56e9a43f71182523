package cli

import (
	"context"
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/install"
	"loam/internal/lang/config"
	"loam/internal/moduletest"
	"loam/internal/state"
)

// testRun is one run of test.
type testRun struct {
	*session
	folder, junitPath string
	filters           *[]string
	verbose           bool
}

func testCommand() command {
	return command{
		name:    "test",
		summary: "Run the module's .tftest.hcl files",
		detail: "Unless its providers are mocked, a test creates real objects. They are destroyed at the end of\n" +
			"its file, also after a failure or an interrupt. The module's own state is never touched.",
		example: "loam test -filter=tests/defaults.tftest.hcl -verbose",
		setup: func(s *session, flags *flag.FlagSet) action {
			r := &testRun{session: s, filters: listFlag(flags, "filter", "Run only the test file at `PATH`. Repeatable.")}
			testDirectoryFlag(flags, &r.folder)
			flags.BoolVar(&r.verbose, "verbose", false, "Print the plan or the state of each run.")
			flags.StringVar(&r.junitPath, "junit-xml", "", "Write a JUnit report to `FILE`.")
			flags.IntVar(&s.parallelism, "parallelism", s.parallelism, "Make at most `N` provider calls at once in each run.")
			s.streamFlag(flags)
			s.variableFlags(flags)
			s.warningsFlag(flags)
			return func(ctx context.Context, _ []string) diag.List { return r.run(ctx) }
		},
	}
}

func (r *testRun) run(ctx context.Context) diag.List {
	r.input = false
	suite, installed, diags := r.load(ctx)
	if diags.HasErrors() {
		return diag.Tidy(diags)
	}
	r.report(diag.Tidy(diags))
	r.onKill(suite.Abandon) // before the providers are killed, which would look like failures
	suite.Providers, suite.Report = r.newProviders(installed), moduletest.NewReporter(r.view(), r.viewOptions())
	if suite.Run(ctx) != moduletest.Pass {
		r.exitCode = exitError
	}
	if r.junitPath == "" {
		return nil
	}
	report, err := suite.JUnit(r.sources())
	if err == nil {
		err = os.WriteFile(r.junitPath, report, 0o644)
	}
	return diag.FromError("Failed to write the JUnit report", err)
}

// load reads the module, its tests and their modules, and installs what they lack.
func (r *testRun) load(ctx context.Context) (suite *moduletest.Suite, in *installation, diags diag.List) {
	fails := func(more diag.List) bool {
		diags = append(diags, more...)
		return diags.HasErrors()
	}
	paths, more := r.selectedFiles()
	if fails(more) {
		return nil, nil, diags
	}
	suite = &moduletest.Suite{Verbose: r.verbose, Parallelism: r.parallelism, Workspace: r.workspace(), OriginalDir: r.originalDir, Keep: r.keepState}
	suite.Host, suite.Log, suite.Mask = r.host, r.log, &r.mask
	if suite.Given, more = r.testValues(); fails(more) {
		return nil, nil, diags
	}
	if in, more = r.installation(fetchMissing); fails(more) {
		return nil, nil, diags
	}
	options := in.treeOptions(ctx, r.treeOptions(ctx), nil)
	if r.tree, more = r.files.Tree(r.rootDir, options); fails(more) {
		return nil, nil, diags
	}
	suite.Root = r.tree
	needs := install.Needs(r.tree.Requirements())
	for _, path := range paths {
		decoded, more := r.files.TestFile(path)
		if fails(more) {
			continue
		}
		suite.Files = append(suite.Files, moduletest.NewFile(decoded, func(run *config.TestRun) *config.Tree {
			if run.Module == nil {
				return r.tree
			}
			call := *run.Module
			call.Path = testModulePath(path, run.Name)
			tree, more := in.loadCall(ctx, r.files, options, r.rootDir, call)
			if !fails(more) {
				addNeeds(needs, tree)
				r.helpers = append(r.helpers, tree)
			}
			return tree
		}))
	}
	if !diags.HasErrors() {
		_, more = in.Install(ctx, needs, install.Missing)
		fails(more)
	}
	return suite, in, diags
}

func (r *testRun) selectedFiles() (paths []string, diags diag.List) {
	if r.parallelism < 1 {
		return nil, diag.Errorf("Invalid -parallelism option", "It must be at least 1.")
	} else if !filepath.IsLocal(r.folder) {
		return nil, diag.Errorf("Invalid testing directory", "-test-directory must be a relative path inside the module's folder.")
	} else if _, err := os.Stat(r.folder); err != nil && r.folder != "tests" {
		diags = diag.Warnf("Test directory does not exist", "There is no folder %s, so only the module's own folder is searched.", r.folder)
	}
	all := testFiles(r.rootDir, r.folder)
	if slices.Sort(all); len(*r.filters) == 0 {
		return all, diags
	}
	for _, filter := range *r.filters {
		if slices.Contains(all, filepath.Clean(filter)) {
			paths = append(paths, filepath.Clean(filter))
		} else {
			diags = append(diags, diag.Warnf("Unknown test file", "-filter names %s, which is not one of this module's test files.%s", filter, diag.Suggest(filter, all))...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), diags
}

// testValues reads the values given from outside. The test directory's automatic files count for its own tests, and win there.
func (r *testRun) testValues() (func(string, *config.Variable) (engine.Input, diag.List), diag.List) {
	everywhere, diags := r.givenValues()
	inFolder, folder := maps.Clone(everywhere), filepath.Clean(r.folder)
	if folder != "." {
		r.given = inFolder
		for _, path := range automaticVariableFiles(folder) {
			diags = append(diags, r.readVariableFile(path, fromAutomaticFile)...)
		}
		r.given = everywhere
	}
	return func(file string, v *config.Variable) (input engine.Input, diags diag.List) {
		g, isSet := everywhere[v.Name]
		if filepath.Dir(file) == folder {
			g, isSet = inFolder[v.Name]
		}
		if !isSet {
			return engine.Input{Value: cty.NilVal}, nil
		}
		if input.Value, diags = g.value(v); g.expr != nil {
			input.Range = g.expr.Range()
		}
		return input, diags
	}, diags
}

// keepState writes a new file that only its owner can read, since a state holds secrets.
func (r *testRun) keepState(left *state.State) (string, error) {
	if err := os.MkdirAll(r.dataDir(), 0o755); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(r.dataDir(), "left-by-test-*.tfstate")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(state.Encode(file, left), file.Sync(), file.Close())
}
