package project_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/host"
	"loam/internal/project"
	"loam/internal/provider/schema"
)

// unattended is a console that nobody watches.
type unattended struct{}

func (unattended) Line(string)                               {}
func (unattended) Quote(string)                              {}
func (unattended) Diagnostics(diag.List)                     {}
func (unattended) Plan(*plan.Plan, schema.Set)               {}
func (unattended) Record(diag.List) (json.RawMessage, error) { return nil, nil }
func (unattended) SavedPlan(*plan.Plan)                      {}
func (unattended) Events() event.Sink                        { return nil }

func (unattended) Ask(context.Context, project.Question) (string, error) {
	return "", errors.New("nobody is there")
}

func open(t *testing.T, h host.Host) *project.Project {
	p := project.Open(project.Options{Host: h, Console: unattended{}})
	t.Cleanup(func() {
		if diags := p.Close(); diags != nil {
			t.Error(diags)
		}
	})
	return p
}

func write(t *testing.T, h host.Host, path, text string) {
	t.Helper()
	path = h.Path(path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Error(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func emptyHost(t *testing.T) host.Host {
	return host.New(t.TempDir(), []string{"HOME=" + t.TempDir(), "USERPROFILE=" + t.TempDir()})
}

// reviewer answers each round in turn, and can act meanwhile.
type reviewer func(project.Proposal) project.Verdict

func (r reviewer) Review(_ context.Context, proposal project.Proposal) (project.Verdict, diag.List) {
	return r(proposal), nil
}

const twoRounds = `
variable "size" {}
resource "terraform_data" "first" { input = 1 }
resource "terraform_data" "second" { count = terraform_data.first.output }
output "seen" { value = "${terraform.workspace} ${var.size}" }
`

func TestAProjectStaysAsItWasOpened(t *testing.T) {
	h := emptyHost(t)
	write(t, h, "main.tf", twoRounds)
	write(t, h, ".terraform/environment", "prod")
	write(t, h, "terraform.tfvars", `size = "large"`)
	p := open(t, h)
	write(t, h, ".terraform/environment", "staging")
	write(t, h, "terraform.tfvars", `size = "small"`)

	outcome, diags := p.Converge(t.Context(), project.ApplyRequest{}, reviewer(func(proposal project.Proposal) project.Verdict {
		if proposal.Workspace != "prod" {
			t.Errorf("the question is about %q", proposal.Workspace)
		}
		write(t, h, ".terraform/terraform.tfstate", "another init's record")
		return project.Approve
	}))
	if diags != nil {
		t.Fatal(diags)
	}
	if seen := outcome.Outputs["seen"].Value.AsString(); seen != "prod large" {
		t.Errorf("the run saw %q", seen)
	}
	if made := namesIn(t, h.Path("terraform.tfstate.d")); !slices.Equal(made, []string{"prod"}) {
		t.Errorf("the states are in %v", made)
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		verdicts           []project.Verdict
		added              int
		declined, leftOver bool
	}{
		"both":       {[]project.Verdict{project.Approve, project.Approve}, 2, false, false},
		"none":       {[]project.Verdict{project.Decline}, 0, true, false},
		"first only": {[]project.Verdict{project.Approve, project.Decline}, 1, true, true},
		"stop":       {[]project.Verdict{project.ApproveAndStop}, 1, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			h := emptyHost(t).With("TF_VAR_size", "1")
			write(t, h, "main.tf", twoRounds)
			p, asked := open(t, h), 0
			outcome, diags := p.Converge(t.Context(), project.ApplyRequest{}, reviewer(func(project.Proposal) project.Verdict {
				asked++
				return c.verdicts[asked-1]
			}))
			if diags != nil || asked != len(c.verdicts) || outcome.Totals.Add != c.added || outcome.Declined != c.declined {
				t.Errorf("asked %d times, with the outcome %+v: %v", asked, outcome, diags)
			}
			warnings := p.Warnings()
			if c.leftOver != (len(warnings) == 1 && strings.Contains(warnings[0].Detail, "terraform_data.second")) {
				t.Errorf("the warnings are %v", warnings)
			}
		})
	}
}
