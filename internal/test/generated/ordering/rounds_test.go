package ordering

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loam/internal/test/testprovider/cloud"
)

// The law of rounds: they do the work that one apply with known values does, each piece once, and end in its state.
//
// Half the seeds make every object create_before_destroy, so the cloud also sees whether an old parent outlives
// the rounds of its deferred children. In the others a plain destroy may come first, so the cloud is told of no parents.
func TestRoundsAreOneApply(t *testing.T) {
	eachSeed(t, func(t *testing.T, m *model) {
		known, unknown := newProject(t), newProject(t)
		allEarly := m.chance(50)
		m.changeHabits(100)
		for step := range edits {
			known.write(m.files(style{allEarly: allEarly, loose: !allEarly}))
			unknown.write(m.files(style{allEarly: allEarly, loose: !allEarly, unknown: true}))
			args := append([]string{"apply", "-auto-approve"}, meddle(m, known, unknown)...)
			want, _, err := known.work(args)
			if err != nil {
				known.checkTerraformCyclesToo(err, args[2:])
				return
			}
			got, out, err := unknown.workGuarding(step, args)
			unknown.check(err)
			if !strings.Contains(out, "Round 1 is complete") {
				t.Fatalf("step %d deferred nothing:\n%s", step, out)
			}
			if twice := changedTwice(got); twice != "" {
				t.Fatalf("step %d changed something twice: %s\n%s", step, twice, out)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("step %d: %v did\n%q\nbut with known values\n%q\n%s", step, args, got, want, out)
			}
			unknown.checkNothingLost()
			got, want = unknown.objects(), known.objects()
			if !slices.Equal(got, want) {
				t.Fatalf("step %d leaves\n%q\nbut with known values\n%q", step, got, want)
			}
			m.edit()
			m.changeHabits(20)
		}
	})
}

// meddle may taint an instance in both projects, and may return a -replace for another.
func meddle(m *model, known, unknown *project) (args []string) {
	if len(known.state()) == 0 {
		return nil
	}
	instances := strings.Fields(known.run("loam", "state", "list"))
	pick := func() string { return instances[m.random.IntN(len(instances))] }
	if m.chance(30) {
		tainted := pick()
		known.run("loam", "taint", tainted)
		unknown.run("loam", "taint", tainted)
	}
	if m.chance(50) {
		args = append(args, "-replace="+pick())
	}
	return args
}

// work runs Loam, and returns the changes and invocations that the cloud saw, sorted, and the output.
func (p *project) work(args []string) (done []string, out string, err error) {
	earlier := len(p.calls())
	out, err = p.try("loam", args...)
	for _, call := range p.calls()[earlier:] {
		if call.Event == cloud.Done && slices.Contains([]string{"create", "update", "delete", "invoke"}, call.Op) {
			done = append(done, call.Op+" "+call.Name+" "+call.ID)
		}
	}
	slices.Sort(done)
	return done, out, err
}

// changedTwice returns a name that was created or updated more than once, or "".
func changedTwice(done []string) string {
	seen := map[string]bool{}
	for _, line := range done {
		words := strings.Fields(line)
		if op, name := words[0], words[1]; op == "create" || op == "update" {
			if seen[name] {
				return name
			}
			seen[name] = true
		}
	}
	return ""
}

// objects describes the cloud and the state. An ID counts an object's replacements, and a revision its
// updates. Nonces differ between projects, so each is given by its number among those of this one.
func (p *project) objects() []string {
	objects, err := p.cloud.Objects()
	p.check(err)
	slices.SortFunc(objects, func(a, b cloud.Object) int { return strings.Compare(a.ID, b.ID) })
	var lines, nonces []string
	stored := p.state()
	for _, o := range objects {
		nonce := o.Tags["nonce"]
		if !slices.Contains(nonces, nonce) {
			nonces = append(nonces, nonce)
		}
		record := stored[o.ID]
		needs := slices.DeleteFunc(record.Dependencies, func(dep string) bool { return strings.HasPrefix(dep, "terraform_data.") })
		tags := []string{o.Tags["tag"], o.Tags["watches"], fmt.Sprint(slices.Index(nonces, nonce))}
		lines = append(lines, fmt.Sprintln(o.ID, o.Name, o.Revision, o.Parents, tags, record.Early, needs))
	}
	return lines
}
