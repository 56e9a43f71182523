package config

import (
	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
	"loam/internal/diag"
)

// TestRun is a run block.
type TestRun struct {
	Name     string
	PlanOnly bool // command = plan

	RefreshOnly, Refresh bool
	Targets, Replace     []hcl.Expression

	Module         *ModuleRequest // without a Path; nil for the module under test
	StateKey       string         // "" for the state of the module under test
	Parallel       bool
	Variables      hcl.Attributes
	Providers      map[LocalProvider]ProviderRef // by the module's name; if empty, the file's providers keep theirs
	Overrides      []*TestOverride
	Asserts        []*Condition
	ExpectFailures []hcl.Expression
	Range          hcl.Range
}

var (
	testRunSchema = bodySchema("command providers expect_failures state_key parallel",
		"plan_options", "variables", "module", "assert", "override_resource", "override_data", "override_module")
	planOptionsSchema = bodySchema("mode refresh replace target")
	testModuleSchema  = bodySchema("source version")
)

func (d *decoder) testRun(block *hcl.Block, parallel bool) *TestRun {
	content := d.content(block.Body, testRunSchema)
	run := &TestRun{
		Name: d.name(block, 0, "Invalid run block name"), Refresh: true, Parallel: parallel, Range: block.DefRange,
		PlanOnly:  d.keyword(content, "command", `Invalid "command" keyword`, "apply", "plan") == "plan",
		Variables: d.testVariables(content), Overrides: d.overrides(content, false), ExpectFailures: d.list(content, "expect_failures"),
	}
	if options := d.single(content, "plan_options", `Multiple "plan_options" blocks`); options != nil {
		d.planOptions(run, d.content(options.Body, planOptionsSchema))
	}
	if module := d.single(content, "module", `Multiple "module" blocks`); module != nil {
		run.Module = d.testModule(module)
		run.StateKey = run.Module.Source
	}
	constant(d, content, "state_key", &run.StateKey)
	constant(d, content, "parallel", &run.Parallel)
	if providers := expression(content, "providers"); providers != nil {
		run.Providers = d.passedProviders(providers)
	}
	for _, assert := range content.Blocks.OfType("assert") {
		run.Asserts = append(run.Asserts, d.condition(assert))
	}
	return run
}

func (d *decoder) planOptions(run *TestRun, content *hcl.BodyContent) {
	run.RefreshOnly = d.keyword(content, "mode", `Invalid "mode" keyword`, "normal", "refresh-only") == "refresh-only"
	run.Targets, run.Replace = d.list(content, "target"), d.list(content, "replace")
	constant(d, content, "refresh", &run.Refresh)
	if run.RefreshOnly && !run.Refresh {
		d.errorf(content.Attributes["refresh"].Range, "Incompatible plan options",
			"A refresh-only run that does not refresh would do nothing. Remove one of the two options.")
	}
}

func (d *decoder) testModule(block *hcl.Block) *ModuleRequest {
	content, module := d.content(block.Body, testModuleSchema), &ModuleRequest{Range: block.DefRange}
	constant(d, content, "source", &module.Source)
	constant(d, content, "version", &module.Version)
	if source := expression(content, "source"); source == nil {
		d.errorf(block.DefRange, "Module without a source", "Say which module this run uses, as in source = \"./tests/setup\".")
	} else if module.Version != "" && IsLocalSource(module.Source) {
		d.errorf(source.Range(), "Invalid registry module source address",
			"Only a module from a registry has a version. Remove the version argument.")
	}
	return module
}

// TargetOf reads an expression that spells out the address of a resource or a module.
func TargetOf(e hcl.Expression) (addr.Target, diag.List) {
	traversal, diags := hcl.AbsTraversalForExpr(e)
	if diags.HasErrors() {
		return addr.Target{}, diags
	}
	target, err := addr.TargetOf(traversal)
	return target, diag.At(e.Range(), diag.FromError("Invalid address", err))
}
