package ordering

import (
	"maps"
	"slices"
	"strings"
)

// workGuarding is work under the law for gates: with -deny=destroy on one of the objects, no round destroys it. The gate
// must refuse before any work, and only if the plan destroys or defers that instance. The work is then done without it.
func (p *project) workGuarding(turn int, args []string) (done []string, out string, err error) {
	ids := slices.Sorted(maps.Keys(p.state()))
	if len(ids) == 0 {
		return p.work(args)
	}
	id := ids[turn%len(ids)]
	address := strings.TrimSpace(p.run("loam", "state", "list", "-id="+id))
	done, out, err = p.work(append(slices.Clone(args), "-deny=destroy:"+strings.Replace(address, "fake_", "f*_", 1)))
	if slices.ContainsFunc(done, func(call string) bool { return strings.HasPrefix(call, "delete ") && strings.HasSuffix(call, " "+id) }) {
		p.Fatalf("%s was destroyed in spite of -deny:\n%s", address, out)
	}
	if err == nil || !strings.Contains(err.Error(), "The plan is denied") {
		return done, out, err
	}
	if len(done) > 0 {
		p.Fatalf("the first round did not foresee that %s might be destroyed: %v", address, err)
	}
	if !p.mayDestroy(address, args[2:]) {
		p.Fatalf("the JSON plan neither destroys nor defers %s: %v", address, err)
	}
	return p.work(args)
}

func (p *project) mayDestroy(address string, flags []string) bool {
	plan, err := p.wholePlan("loam", flags...)
	p.check(err)
	for _, d := range plan.Deferred {
		if d.Change.isAt(address) {
			return true
		}
	}
	return slices.ContainsFunc(plan.Changes, func(c change) bool { return c.isAt(address) && slices.Contains(c.Change.Actions, "delete") })
}

func (c change) isAt(address string) bool {
	return strings.HasPrefix(c.Address+"[", address+"[") || c.Previous == address
}
