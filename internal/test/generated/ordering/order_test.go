package ordering

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loam/internal/test/testenv"
)

// evolve applies the model and its edits, some with a failure first, and at last destroys it.
// It calls round to plan and apply once; that returns whether the apply succeeded.
func evolve(p *project, m *model, round func(args ...string) bool) {
	for range edits {
		p.write(m.files(style{}))
		if m.chance(35) {
			fault := filepath.Join(string(p.cloud), "fail."+[]string{"create", "update", "delete"}[m.random.IntN(3)])
			p.check(os.WriteFile(fault, []byte("once"), 0o644))
			round()
			p.check(os.RemoveAll(fault))
			p.checkNothingLost()
		}
		if !round() {
			p.Fatal("the apply failed")
		}
		p.checkNothingLost()
		m.edit()
	}
	if !round("-destroy") || len(p.state()) > 0 {
		p.Fatal("the destroy failed")
	}
	p.checkNothingLost()
}

func (p *project) applySaved() bool {
	_, err := p.try("loam", "apply", "loam.plan")
	if err != nil {
		p.Log(err)
	}
	return err == nil
}

func TestOrderFollowsTheTable(t *testing.T) {
	eachSeed(t, func(t *testing.T, m *model) {
		p := newProject(t)
		evolve(p, m, func(args ...string) bool {
			changes, err := p.plan("loam", args...)
			p.check(err)
			ops, earlier := operations(changes, p.state()), len(p.calls())
			succeeded := p.applySaved()
			checkOrder(t, ops, relations(ops, m.dependencies()), p.calls()[earlier:])
			if succeeded && len(args) == 0 {
				p.run("loam", "plan", "-detailed-exitcode")
			}
			return succeeded
		})
	})
}

func TestPlansAreTerraforms(t *testing.T) {
	const terraform = "terraform"
	testenv.Need(t, terraform)
	eachSeed(t, func(t *testing.T, m *model) {
		p := newProject(t)
		p.write(m.files(style{}))
		p.run(terraform, "init")
		evolve(p, m, func(args ...string) bool {
			got, err := p.plan("loam", args...)
			p.check(err)
			want, err := p.plan(terraform, args...)
			switch {
			case err != nil && !strings.Contains(err.Error(), "Cycle"):
				t.Fatal(err)
			case err == nil && !slices.Equal(summary(got), summary(want)):
				t.Fatalf("Loam plans\n%s\nbut Terraform plans\n%s", strings.Join(summary(got), "\n"), strings.Join(summary(want), "\n"))
			}
			return p.applySaved()
		})
	})
}

func summary(changes []change) []string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, strings.Join(append([]string{c.Address, c.Deposed, c.Reason}, c.Change.Actions...), " "))
	}
	slices.Sort(lines)
	return lines
}
