package ordering

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"loam/internal/test/testenv"
	"loam/internal/test/testprovider/cloud"
)

var keep = flag.String("keep", "", "copy each estate, with its cloud, into this folder before each run")

// estate is a cut in its folders, beside the same as one configuration.
type estate struct {
	*project
	cut    *cut
	joined *project
	reads  links // as configured
	counts *Tally
	runs   int
	story  strings.Builder // what a failed test prints
}

func newEstate(t *testing.T, seed uint64, counts *Tally) *estate {
	e := &estate{project: newProject(t), cut: newCut(seed), joined: newProject(t), counts: counts}
	for _, r := range e.cut.roots {
		e.roots = append(e.roots, r.name)
	}
	return e
}

func (e *estate) live(editions int) {
	c := e.cut
	e.Cleanup(func() {
		if e.Failed() {
			e.Log(e.story.String())
		}
	})
	for step := range editions {
		written := c.write(e.site)
		e.reads = written.reads
		e.write(written.files)
		e.joined.write(c.write(nil).files)
		if step > 0 && c.chance(15) {
			e.perform(&run{chosen: e.reads.reach(upstream, c.anyRoot().name)})
		}
		if c.chance(30) {
			e.drift()
		}
		isPartial := false
		if c.chance(45) {
			isPartial = !e.perform(&run{fails: true})
		}
		if isLast := step == editions-1; !isPartial || isLast || c.chance(70) {
			e.perform(&run{})
			_, isHere := e.site.(here)
			e.checkSettled(isLast && isHere)
		}
		if step < editions-1 {
			c.edit()
		}
	}
	if c.chance(50) {
		e.perform(&run{destroys: true, fails: true})
	}
	if e.perform(&run{destroys: true}); len(e.state()) > 0 {
		e.Fatalf("the destroy leaves %v", e.state())
	}
}

// drift removes an object, or edits it.
func (e *estate) drift() {
	objects, err := e.cloud.Objects()
	if e.check(err); len(objects) == 0 {
		return
	}
	o := objects[e.cut.random.IntN(len(objects))]
	fmt.Fprintln(&e.story, "drift of", o.ID)
	if o.Tags["tag"] = "drifted"; e.cut.chance(50) {
		e.check(e.cloud.Put(&o))
	} else {
		e.check(e.cloud.Delete(o.ID))
	}
}

// run is one plan and its apply.
type run struct {
	destroys, fails bool
	chosen          []string // with all their upstream; nil for all roots

	plans   map[string]jsonPlan
	defers  bool
	links   links // as configured or stored
	ops     []operation
	fault   *operation
	calls   []cloud.Call
	printed string
}

func (r *run) flags() []string {
	flags := []string{"-all"}
	for _, root := range r.chosen {
		flags = append(flags, "-root="+root)
	}
	if r.destroys {
		flags = append(flags, "-destroy")
	}
	return flags
}

// perform plans and applies, and reports whether that succeeded. It fails only where a fault was put in its way.
func (e *estate) perform(r *run) bool {
	e.runs++
	slices.Sort(r.chosen)
	fmt.Fprintln(&e.story, "== run", e.runs, "of step", e.cut.step)
	if *keep != "" {
		kept := filepath.Join(*keep, fmt.Sprint(filepath.Base(e.Name()), "-", e.runs))
		e.check(os.CopyFS(kept, os.DirFS(e.dir)))
		e.check(os.CopyFS(filepath.Join(kept, ".cloud"), os.DirFS(string(e.cloud))))
	}
	planned := e.planAll(r)
	changes := e.planJoined(r)
	e.checkSamePlan(r, changes)
	r.links, r.ops = e.links(), e.operations(r, changes)
	fmt.Fprintln(&e.story, "readers and their upstream:", r.links)
	if r.fails && len(r.ops) > 0 {
		defer e.inject(r)()
	}

	earlier := len(e.calls())
	var err error
	switch isSaved := e.cut.chance(50); {
	case isSaved:
		r.printed, err = e.loam("apply", "loam.plan")
		if r.printed += planned; err != nil || !r.defers {
			break
		}
		fallthrough
	case !r.destroys:
		var printed string
		printed, err = e.loam(append([]string{"apply", "-auto-approve"}, r.flags()...)...)
		r.printed += printed
	default:
		r.printed, err = e.loam("destroy", "-all", "-auto-approve")
	}
	r.calls = slices.DeleteFunc(e.calls()[earlier:], func(call cloud.Call) bool { return !IsWork(call) })
	for _, call := range r.calls {
		if call.Event != cloud.Begin {
			fmt.Fprintln(&e.story, " ", call.Op, call.Event, cmp.Or(call.ID, call.Name))
		}
	}
	if (err != nil) != (r.fault != nil) {
		e.Fatalf("with the fault %v, the apply ends with %v:\n%s", r.fault, err, r.printed)
	}
	e.checkNothingUnrecorded(err == nil && r.chosen == nil)
	e.checkWork(r)
	e.checkOrder(r)
	if err == nil && r.chosen == nil && !r.destroys && len(r.ops) > 0 {
		e.checkSameObjects()
	}
	e.counts.Add(map[string]bool{
		"runs": true, "runs with work": len(r.ops) > 0, "runs in rounds": r.defers, "runs with a failure": err != nil,
		"runs with -root": r.chosen != nil, "runs with a reversed edge": r.links.hasLoop(),
	})
	return err == nil
}

// checkNothingUnrecorded holds the states against the cloud. A partial run may not have learned yet that an object has vanished.
func (e *estate) checkNothingUnrecorded(isWhole bool) {
	objects, err := e.cloud.Objects()
	e.check(err)
	stored := e.state()
	if isWhole || slices.ContainsFunc(objects, func(o cloud.Object) bool { return stored[o.ID].Attributes.ID == "" }) {
		e.checkNothingLost()
	}
}

// IsWork reports whether a call changes an object.
func IsWork(call cloud.Call) bool {
	return call.Op == "create" || call.Op == "update" || call.Op == "delete"
}

// inject makes one operation fail, and returns the remedy.
func (e *estate) inject(r *run) (mend func()) {
	var telling []*operation // those that another root waits for
	for i, next := range relations(r.ops, e.cut.dependencies()) {
		if slices.ContainsFunc(next, func(j int) bool { return r.ops[j].root != r.ops[i].root }) {
			telling = append(telling, &r.ops[i])
		}
	}
	if r.fault = &r.ops[e.cut.random.IntN(len(r.ops))]; telling != nil && e.cut.chance(75) {
		r.fault = telling[e.cut.random.IntN(len(telling))]
	}
	name, mode := r.fault.Change.After.Name, ""
	if r.fault.destroys() {
		name = r.fault.Change.Before.Name
	} else if r.fault.verb == "create" && e.cut.chance(30) {
		mode = "after"
	}
	file := filepath.Join(string(e.cloud), "fail."+r.fault.verb+"."+name)
	fmt.Fprintln(&e.story, filepath.Base(file), mode)
	e.check(os.WriteFile(file, []byte(mode), 0o644))
	return func() { e.check(os.Remove(file)) }
}

var forbidden = regexp.MustCompile(`.*(CANARY|goroutine \d+|Internal error|does not add up).*`)

// loam runs a command, at every third run with -json, and returns all that it printed. That must hold no secret.
func (e *estate) loam(args ...string) (string, error) {
	if e.runs%3 == 0 {
		args = slices.Insert(args, 1+slices.IndexFunc(args, func(word string) bool { return word[0] != '-' }), "-json")
	}
	fmt.Fprintln(&e.story, "loam", strings.Join(args, " "))
	printed, err := e.site.Run(args...)
	if line := forbidden.FindString(printed); line != "" {
		e.Fatalf("loam %v printed %s in:\n%s", args, line, printed)
	}
	return printed, err
}

// planAll saves the estate's plan, and returns what that printed.
func (e *estate) planAll(r *run) string {
	printed, err := e.loam(append([]string{"plan", "-out=loam.plan"}, r.flags()...)...)
	if err != nil {
		e.joined.checkTerraformCyclesToo(fmt.Errorf("%w:\n%s", err, printed), nil)
		e.Skip("old and new edges close a cycle, as they do under Terraform")
	}
	var shown struct{ Roots map[string]jsonPlan }
	e.check(json.Unmarshal([]byte(e.run("loam", "show", "-json", "loam.plan")), &shown))
	r.plans = shown.Roots
	for _, plan := range r.plans {
		r.defers = r.defers || len(plan.Deferred) > 0
	}
	return printed
}

// checkSettled sees that nothing is left to do: for the estate, and in the end for each root on its own.
func (e *estate) checkSettled(isLast bool) {
	var alone []string
	if isLast {
		alone = e.roots
	}
	commands := [][]string{{"plan", "-detailed-exitcode", "-all"}}
	for _, root := range alone {
		commands = append(commands, []string{"-chdir=" + root, "plan", "-detailed-exitcode"})
	}
	for _, command := range commands {
		if printed, err := e.loam(command...); err != nil {
			e.Fatalf("after the apply, loam %v ends with %v:\n%s", command, err, printed)
		}
	}
	if isLast {
		tool, folder := []string{"terraform", "tofu"}[e.cut.random.IntN(2)], "-chdir="+e.cut.roots[len(e.cut.roots)-1].name
		testenv.Need(e.T, tool)
		e.run(tool, folder, "init")
		e.run(tool, folder, "plan", "-detailed-exitcode")
	}
}

// Tally tells how much the seeds have tested.
type Tally struct {
	mu sync.Mutex
	of map[string]int
}

// Add counts what is true.
func (t *Tally) Add(seen map[string]bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.of == nil {
		t.of = map[string]int{}
	}
	for what, isSeen := range seen {
		if isSeen {
			t.of[what]++
		}
	}
}

func (t *Tally) String() (text string) {
	for _, what := range slices.Sorted(maps.Keys(t.of)) {
		text += fmt.Sprintf("%6d %s\n", t.of[what], what)
	}
	return text
}
