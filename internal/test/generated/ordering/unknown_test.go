package ordering

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Every object is create_before_destroy here, so the cloud also sees whether
// an old parent outlives the rounds of its deferred children.
func TestUnknownExpansionsConverge(t *testing.T) {
	eachSeed(t, func(t *testing.T, m *model) {
		known, unknown := newProject(t), newProject(t)
		for step := range edits {
			known.write(m.files(style{allEarly: true}))
			unknown.write(m.files(style{allEarly: true, unknown: true}))
			known.run("loam", "apply", "-auto-approve")
			if out := unknown.run("loam", "apply", "-auto-approve"); step == 0 && strings.Contains(m.files(style{})["m/main.tf"], "resource") && !strings.Contains(out, "deferred") {
				t.Fatalf("nothing was deferred:\n%s", out)
			}
			unknown.checkNothingLost()
			unknown.run("loam", "plan", "-detailed-exitcode")
			if got, want := unknown.objects(), known.objects(); !slices.Equal(got, want) {
				t.Fatalf("step %d leaves\n%v\nbut with known values\n%v", step, got, want)
			}
			m.edit()
		}
	})
}

// objects describes the cloud without the IDs, which count how often an object was replaced.
func (p *project) objects() []string {
	objects, err := p.cloud.Objects()
	p.check(err)
	var lines []string
	for _, o := range objects {
		var parents []string
		for _, id := range o.Parents {
			parents = append(parents, id[:strings.LastIndex(id, "-")])
		}
		lines = append(lines, fmt.Sprint(o.Name, parents, o.Tags["tag"]))
	}
	slices.Sort(lines)
	return lines
}
