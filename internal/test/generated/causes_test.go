package generated

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loam/internal/test/generated/program"
	"loam/internal/test/testprovider/sim"
)

const changesUndone, rootsHeld = "changes whose roots were undone", "roots that were named as more than candidates"

// TestCausesLaw applies a program, makes known edits, and holds the causes of each change to them.
func TestCausesLaw(t *testing.T) {
	counts := &tally{}
	t.Cleanup(func() {
		t.Logf("%d programs:\n%s", *seeds, counts)
		if *seeds >= 20 && (counts.of[changesUndone] < 10 || counts.of[rootsHeld] < 10) {
			t.Error("the edits change too little to test the law")
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			x := &trial{tool: &tool{t: t, program: *binary, dir: t.TempDir()}, plans: map[subset]explainedPlan{}, counts: counts}
			x.base, x.edits = program.WithEdits(seed)
			x.hold()
			if t.Failed() {
				t.Logf("edits: %+v\n%s", x.edits, program.Script{Steps: []program.Step{{Files: x.base}}})
			}
		})
	}
}

// trial is an applied program, and its plans with each subset of the edits.
type trial struct {
	*tool
	base   map[string]string
	edits  []program.Edit
	plans  map[subset]explainedPlan
	counts *tally
}

// subset has a bit for each edit.
type subset uint

// explainedPlan has the changes by address. It is nil where planning failed.
type explainedPlan map[string]explainedChange

type explainedChange struct {
	Address string
	Change  struct {
		Actions []string
		After   node
		Unknown node `json:"after_unknown"`
	}
	Causes []cause `json:"loam_causes"`
	Others []cause `json:"loam_other_causes"`
}

type cause struct {
	Kind, Attribute, Source, Certainty string
	line
	Origin struct {
		Name, Object string
		line
	}
	Via []line

	owner string
}

type line struct {
	Filename string
	Line     int
}

func (x *trial) hold() {
	x.lay(x.base)
	if x.run(&step{number: 1}, []string{"apply", "-auto-approve"}).failed() {
		return
	}
	all := subset(1)<<len(x.edits) - 1
	edited := x.plan(all)
	if len(edited) == 0 || x.plan(0) == nil || len(x.plan(0)) > 0 {
		return // nothing changes, or something does without any edit
	}
	for address, change := range edited {
		var named subset
		for _, root := range edited.roots(address, "", map[string]bool{}) {
			named |= x.editsAt(root)
			if root.Certainty != "candidate" && root.Source == "" && root.Kind != "provider" {
				x.counts.add(rootsHeld)
				if x.editsAt(root) == 0 {
					x.t.Errorf("%s: nothing touched %+v", address, root)
				}
			}
		}
		x.counts.add(changesUndone)
		remains := func(undone subset) bool { return x.plan(all &^ undone)[address].Address != "" }
		if remains(named) && (named == 0 || remains(named|x.masked(change, all))) {
			x.t.Errorf("%s still changes once edits %03b are undone: %+v", address, named, slices.Concat(change.Causes, change.Others))
		}
	}
}

// masked returns the edits that make no difference to the change while the others stand.
// One in a branch that another has switched off was not read.
func (x *trial) masked(change explainedChange, all subset) (found subset) {
	for i := range x.edits {
		if without := x.plan(all &^ (1 << i)); without == nil || reflect.DeepEqual(without[change.Address].Change, change.Change) {
			found |= 1 << i
		}
	}
	return found
}

func (x *trial) plan(made subset) explainedPlan {
	if known, ok := x.plans[made]; ok {
		return known
	}
	var edits []program.Edit
	for i, edit := range x.edits {
		if made&(1<<i) != 0 {
			edits = append(edits, edit)
		}
	}
	files, events := program.Edited(x.base, edits)
	x.lay(files)
	s := &step{number: 2, events: events}
	planned := x.run(s, []string{"plan", "-out=" + planFile})
	if shown := forbidden.FindString(planned.printed()); shown != "" {
		x.t.Errorf("the plan shows %s", shown)
	}
	x.plans[made] = nil
	if planned.failed() {
		return nil
	}
	defer os.Remove(filepath.Join(x.dir, planFile))
	var shown struct {
		Changes []explainedChange `json:"resource_changes"`
	}
	check(x.t, json.Unmarshal([]byte(x.run(s, []string{"show", "-json", planFile}).stdout), &shown))
	x.plans[made] = explainedPlan{}
	for _, change := range shown.Changes {
		if action := change.Change.Actions[0]; action != "no-op" && (action != "read" || change.Causes != nil) {
			x.plans[made][change.Address] = change
		}
	}
	return x.plans[made]
}

// roots follows a change's causes as docs/reading-plans.md says, and returns all on the way.
func (p explainedPlan) roots(address, attribute string, seen map[string]bool) []cause {
	if seen[address+" "+attribute] {
		return nil
	}
	seen[address+" "+attribute] = true
	causes := slices.Concat(p[address].Causes, p[address].Others)
	own := slices.DeleteFunc(slices.Clone(causes), func(c cause) bool {
		return c.Attribute != attribute || c.Kind == "default" || c.Kind == "drift"
	})
	if attribute != "" && len(own) > 0 {
		causes = own
	}
	var all []cause
	for _, c := range causes {
		if c.owner = address; c.Kind != "inherited_order" {
			all = append(append(all, c), p.roots(c.Source, c.Origin.Name, seen)...)
		}
	}
	return all
}

var computedRegion = regexp.MustCompile(`region += .*\w\.\w`)

// editsAt returns the edits that a cause names. One that is certain names its origin alone.
func (x *trial) editsAt(c cause) (named subset) {
	lines := c.Via
	if c.Source == "" || c.Certainty != "certain" {
		lines = append(slices.Clone(lines), c.line, c.Origin.line)
	}
	for i, e := range x.edits {
		isOf := func(address string) bool { return strings.Contains(address+"[", "."+e.Name+"[") }
		var names bool
		switch {
		case c.Kind == "drift":
			names = e.Mishap != sim.Republish && isOf(c.owner)
		case c.Kind == "upstream_drift" && e.File == "":
			names = e.Mishap != sim.Republish && isOf(c.Origin.Object)
		case c.Kind == "data" && computedRegion.MatchString(fmt.Sprint(x.base)):
			names = true // any edit may have sent its provider elsewhere
		case c.Kind == "data" && e.File == "":
			names = e.Mishap == sim.Republish && isOf(c.Origin.Object)
		default:
			names = slices.ContainsFunc(lines, func(l line) bool { return x.covers(l, e) })
		}
		if names {
			named |= 1 << i
		}
	}
	return named
}

// covers reports whether the edit is on the line. A variable's first line stands for its default too.
func (x *trial) covers(l line, e program.Edit) bool {
	if l.Filename != e.File || e.File == "" || l.Line > e.Line {
		return false
	}
	between := strings.Split(x.base[e.File], "\n")[l.Line-1 : e.Line]
	return len(between) == 1 || strings.HasPrefix(between[0], "variable ") && !slices.Contains(between, "}")
}
