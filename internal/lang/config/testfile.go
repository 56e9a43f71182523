package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
)

// TestFile is a .tftest.hcl file, or one of its JSON and OpenTofu forms.
type TestFile struct {
	Path      string
	Variables map[string]*Variable // those that its variable blocks declare, and those that its variables block sets
	Providers map[LocalProvider]*TestProvider
	Overrides []*TestOverride
	Runs      []*TestRun
}

// TestProvider is a provider or mock_provider block of a test file.
type TestProvider struct {
	Provider
	Mock *Mock // nil for a real provider
}

var (
	testFileSchema = bodySchema("", "test", "run name", "variables", "variable name", "provider name", "mock_provider name",
		"override_resource", "override_data", "override_module")
	testSettingsSchema = bodySchema("parallel")
)

// TestFile loads a test file, with the mock data that it names. The result is incomplete after an error.
func (l *Loader) TestFile(path string) (*TestFile, diag.List) {
	parsed, diags := l.File(path)
	if diags.HasErrors() {
		return &TestFile{Path: path}, diags
	}
	d := &decoder{module: &Module{
		Variables: map[string]*Variable{}, Providers: map[LocalProvider]*Provider{}, Requirements: map[string]*Requirement{},
	}}
	content := d.content(parsed.Body, testFileSchema)
	file := &TestFile{
		Path: path, Variables: d.module.Variables,
		Providers: map[LocalProvider]*TestProvider{}, Overrides: d.overrides(content, false),
	}
	parallel := false
	if settings := d.single(content, "test", `Multiple "test" blocks`); settings != nil {
		constant(d, d.content(settings.Body, testSettingsSchema), "parallel", &parallel)
	}
	runs := map[string]hcl.Range{}
	for _, block := range content.Blocks {
		switch block.Type {
		case "variable":
			d.variable(block)
		case "provider", "mock_provider":
			p := d.testProvider(l, block)
			if first := file.Providers[p.LocalProvider]; first != nil {
				d.duplicate(p.Range, first.Range, "Duplicate provider block", "The provider "+p.String())
			}
			file.Providers[p.LocalProvider] = p
		case "run":
			run := d.testRun(block, parallel)
			if first, found := runs[run.Name]; found {
				d.duplicate(run.Range, first, `Duplicate "run" block names`, "run."+run.Name)
			}
			runs[run.Name], file.Runs = run.Range, append(file.Runs, run)
		}
	}
	for name, set := range d.testVariables(content) {
		if file.Variables[name] == nil {
			file.Variables[name] = &Variable{Name: name, Type: cty.DynamicPseudoType, Nullable: true, Range: set.Expr.Range()}
		}
		file.Variables[name].Expr = set.Expr
	}
	return file, diag.Tidy(d.diags)
}

func (d *decoder) testVariables(content *hcl.BodyContent) hcl.Attributes {
	block := d.single(content, "variables", `Multiple "variables" blocks`)
	if block == nil {
		return nil
	}
	attributes, diags := block.Body.JustAttributes()
	d.ok(diags)
	return attributes
}

func (d *decoder) testProvider(l *Loader, block *hcl.Block) *TestProvider {
	content, body := d.meta(block.Body, bodySchema("alias version for_each", "_"))
	p := &TestProvider{Provider: Provider{
		LocalProvider: LocalProvider{Name: block.Labels[0]}, Body: body,
		ForEach: expression(content, "for_each"), Range: block.DefRange,
	}}
	d.providerName(p.Name, p.Range)
	constant(d, content, "alias", &p.Alias)
	if version := expression(content, "version"); version != nil {
		d.errorf(version.Range(), "Provider version in a test file",
			"The module under test chooses the version, in its required_providers. Move it there.")
	}
	if block.Type == "mock_provider" {
		p.Mock = d.mock(l, body)
	}
	return p
}

// keyword returns which of the choices an argument names. The first is the default.
func (d *decoder) keyword(content *hcl.BodyContent, name, summary string, choices ...string) string {
	e := expression(content, name)
	if e == nil {
		return choices[0]
	}
	for _, choice := range choices {
		if hcl.ExprAsKeyword(e) == choice || !isNative(e) && isLiteral(e, choice) {
			return choice
		}
	}
	d.errorf(e.Range(), summary, "The %s argument is either %s or %s, without quotes.", name, choices[0], choices[1])
	return choices[0]
}

func isLiteral(e hcl.Expression, text string) bool {
	written, _ := literal(e)
	return written == text
}
