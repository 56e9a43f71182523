package project

import (
	"context"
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
	"loam/internal/lang/config"
)

// DefaultTestsFolder holds test files, besides the root module's own folder.
const DefaultTestsFolder = "tests"

var testFileSuffix = regexp.MustCompile(`\.(tf|tofu)test\.(hcl|json)$`)

// testFiles lists the test files, relative to the root module. x.tofutest.hcl hides x.tftest.hcl.
func (p *Project) testFiles(testsFolder string) (files []string) {
	for _, folder := range slices.Compact([]string{".", filepath.Clean(testsFolder)}) {
		entries, _ := os.ReadDir(p.Host.Path(filepath.Join(p.ConfigDir, folder))) // most modules have no such folder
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

// CheckTestFiles returns what is wrong with the form of the test files, warnings too.
func (p *Project) CheckTestFiles(testsFolder string) (diags diag.List) {
	for _, path := range p.testFiles(testsFolder) {
		_, more := p.files.TestFile(path)
		diags = append(diags, more...)
	}
	return diags
}

// testModulePath is the place among the installed modules that the reference tools give to a run block's module.
func testModulePath(file, run string) addr.Module {
	path, stem := addr.Root.Child("test"), filepath.ToSlash(testFileSuffix.ReplaceAllString(file, ""))
	for name := range strings.FieldsFuncSeq(stem, func(r rune) bool { return r == '/' || r == '.' }) {
		path = path.Child(name)
	}
	return path.Child(run)
}

// testCalls finds the module blocks in a test file, and passes over whatever is wrong with it.
func (p *Project) testCalls(file string) (calls []config.ModuleRequest) {
	parsed, diags := p.files.File(filepath.Join(p.ConfigDir, file))
	if diags.HasErrors() {
		return nil
	}
	for _, run := range blocksOf(parsed.Body, hcl.BlockHeaderSchema{Type: "run", LabelNames: []string{"name"}}) {
		for _, block := range blocksOf(run.Body, hcl.BlockHeaderSchema{Type: "module"}) {
			var call struct {
				Source  string `hcl:"source"`
				Version string `hcl:"version,optional"`
			}
			diags := gohcl.DecodeBody(block.Body, nil, &call)
			if !diags.HasErrors() && hclsyntax.ValidIdentifier(run.Labels[0]) {
				path := testModulePath(file, run.Labels[0])
				calls = append(calls, config.ModuleRequest{Path: path, Source: call.Source, Version: call.Version, Range: block.DefRange})
			}
		}
	}
	return calls
}

func blocksOf(body hcl.Body, header hcl.BlockHeaderSchema) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{header}})
	return content.Blocks
}

// loadCall loads a module that stands outside the configuration's tree, as that of a test's run block does.
func (p *Project) loadCall(
	ctx context.Context, installed *installation, options config.TreeOptions, call config.ModuleRequest,
) (*config.Tree, diag.List) {
	dir, diags := filepath.Join(p.ConfigDir, call.Source), diag.List(nil)
	if !config.IsLocalSource(call.Source) {
		dir, diags = installed.modules.Locate(ctx, call.Path, call.Source, call.Version)
	}
	if diags.HasErrors() {
		return nil, diag.At(call.Range, diags)
	}
	options.Locate = installed.locateBelow(ctx, call.Path)
	tree, diags := installed.tree(p.files, call.Path, dir, options)
	return tree, diag.At(call.Range, diags)
}
