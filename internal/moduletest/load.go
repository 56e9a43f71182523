package moduletest

import (
	"context"

	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/project"
)

// Load returns the suite of a project's test files: those that the filters name, or all. The caller sets Report.
func Load(ctx context.Context, p *project.Project, folder string, filters []string) (*Suite, diag.List) {
	tests, diags := p.LoadTests(ctx, folder, filters)
	if diags.HasErrors() {
		return nil, diags
	}
	workspace, _ := p.Workspace() // only its name is used
	suite := &Suite{
		Root: tests.Root, Providers: tests.Providers, Given: tests.Given, Keep: tests.Keep,
		Host: p.Host, OriginalDir: p.StartDir, Workspace: workspace, Parallelism: p.Parallelism, Log: p.Log, Mask: p.Mask,
	}
	for _, decoded := range tests.Files {
		suite.Files = append(suite.Files, NewFile(decoded, func(run *config.TestRun) *config.Tree { return tests.Modules[run] }))
	}
	return suite, nil
}
