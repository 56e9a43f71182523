package cli

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/install"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
)

func getCommand() command {
	return command{
		name:    "get",
		summary: "Install the modules that the configuration calls",
		example: "loam get -update",
		setup: func(s *session, flags *flag.FlagSet) action {
			update := flags.Bool("update", false, "Download every module again, in the newest version that is allowed.")
			var testsFolder string
			testDirectoryFlag(flags, &testsFolder)
			s.variableFlags(flags)
			s.streamFlag(flags)
			return func(ctx context.Context, _ []string) diag.List {
				mode := modules.Missing
				if *update {
					mode = modules.Upgrade
				}
				in, diags := openInstallation(s.host, s.rootDir, s.dataDir(), mode, s.view().Line)
				if diags.HasErrors() {
					return diags
				}
				_, more := s.installModules(ctx, in, nil, testsFolder)
				return append(diags, more...)
			}
		},
	}
}

func testDirectoryFlag(flags *flag.FlagSet, folder *string) {
	flags.StringVar(folder, "test-directory", "tests", "Look for test files in `DIR`, besides the root module's folder.")
}

// installModules installs and records the modules of the configuration and of its tests,
// and returns the providers that they and the state need.
func (s *session) installModules(ctx context.Context, in *installation, stored []addr.Provider, testsFolder string) (install.Needs, diag.List) {
	needs, local, diags := s.loadEverything(ctx, in, in.treeOptions(ctx, s.treeOptions(ctx), stored), testsFolder)
	if diags.HasErrors() {
		return nil, diags
	}
	needs.AddStored(stored, in.Hosts(ctx, stored))
	return needs, append(diags, in.recordModules(ctx, local, needs)...)
}

// loadEverything loads the configuration into s.tree, and then each module that a test's run block names.
// It returns the providers that all these need, and their local modules.
func (s *session) loadEverything(ctx context.Context, in *installation, options config.TreeOptions, testsFolder string) (install.Needs, []modules.Record, diag.List) {
	var diags diag.List
	if s.tree, diags = s.files.Tree(s.rootDir, options); diags.HasErrors() {
		return nil, nil, diags
	}
	needs, local := install.Needs(s.tree.Requirements()), localModules(addr.Root, s.tree)
	for _, file := range testFiles(s.rootDir, testsFolder) {
		for _, call := range s.testCalls(file) {
			tree, more := in.loadCall(ctx, s.files, options, s.rootDir, call)
			// The test command reports these in full. A broken test must not keep anyone from planning.
			if more.HasErrors() {
				diags = append(diags, diag.AsWarnings(more)...)
				continue
			}
			addNeeds(needs, tree)
			if local = append(local, localModules(call.Path, tree)...); config.IsLocalSource(call.Source) {
				local = append(local, modules.LocalRecord(call.Path, call.Source, tree.Dir))
			}
		}
	}
	return needs, local, diags
}

func addNeeds(needs install.Needs, tree *config.Tree) {
	for provider, constraints := range tree.Requirements() {
		needs[provider] = append(needs[provider], constraints...)
	}
}

var testFileSuffix = regexp.MustCompile(`\.(tf|tofu)test\.(hcl|json)$`)

// testFiles lists the test files of a root module, relative to it. x.tofutest.hcl hides x.tftest.hcl.
func testFiles(rootDir, testsFolder string) (files []string) {
	for _, folder := range slices.Compact([]string{".", filepath.Clean(testsFolder)}) {
		entries, _ := os.ReadDir(filepath.Join(rootDir, folder)) // most modules have no such folder
		for _, entry := range entries {
			if testFileSuffix.MatchString(entry.Name()) && !config.IsIgnoredFile(entry.Name()) {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		winner := testFileSuffix.ReplaceAllString(file, ".tofutest.$2")
		return winner != file && slices.Contains(files, winner)
	})
}

// testModulePath is the place among the installed modules that the reference tools give to a run block's module.
func testModulePath(file, run string) addr.Module {
	path := addr.Root.Child("test")
	for name := range strings.FieldsFuncSeq(filepath.ToSlash(testFileSuffix.ReplaceAllString(file, "")), func(r rune) bool { return r == '/' || r == '.' }) {
		path = path.Child(name)
	}
	return path.Child(run)
}

// testCalls finds the module blocks in a test file, and passes over whatever is wrong with it.
func (s *session) testCalls(file string) (calls []config.ModuleRequest) {
	parsed, diags := s.files.File(filepath.Join(s.rootDir, file))
	if diags.HasErrors() {
		return nil
	}
	runs, _, _ := parsed.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "run", LabelNames: []string{"name"}}}})
	for _, run := range runs.Blocks {
		content, _, _ := run.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "module"}}})
		for _, block := range content.Blocks {
			var call struct {
				Source  string `hcl:"source"`
				Version string `hcl:"version,optional"`
			}
			if !gohcl.DecodeBody(block.Body, nil, &call).HasErrors() && hclsyntax.ValidIdentifier(run.Labels[0]) {
				calls = append(calls, config.ModuleRequest{Path: testModulePath(file, run.Labels[0]), Source: call.Source, Version: call.Version, Range: block.DefRange})
			}
		}
	}
	return calls
}
