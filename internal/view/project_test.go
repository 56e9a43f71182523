package view

import (
	"os"
	"strings"
	"testing"

	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/host"
	"loam/internal/project"
	"loam/internal/provider/schema"
)

// unwatched is a console that shows nothing, and lacks what an unattended run does not call.
type unwatched struct{ project.Console }

func (unwatched) Diagnostics(diag.List)       {}
func (unwatched) Plan(*plan.Plan, schema.Set) {}
func (unwatched) Events() event.Sink          { return nil }

// pageOfEdit applies the configuration with 1 for STEP, and returns the page of the plan with 2.
func pageOfEdit(t *testing.T, configuration string) string {
	h := host.New(t.TempDir(), nil)
	with := func(step string, run func(*project.Project) diag.List) {
		check(t, os.WriteFile(h.Path("main.tf"), []byte(strings.ReplaceAll(configuration, "STEP", step)), 0o600))
		p := project.Open(project.Options{Host: h, Console: unwatched{}})
		if diags := append(run(p), p.Close()...); diags.HasErrors() {
			t.Fatal(diags)
		}
	}
	with("1", func(p *project.Project) diag.List {
		_, diags := p.Converge(t.Context(), project.ApplyRequest{}, project.AutoApprove{})
		return diags
	})
	var text string
	with("2", func(p *project.Project) diag.List {
		planned, diags := p.Preview(t.Context(), plan.Options{})
		if !diags.HasErrors() {
			text = page(t, planned)
		}
		return diags
	})
	return text
}
