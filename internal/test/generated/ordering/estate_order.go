package ordering

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"loam/internal/test/testprovider/cloud"
)

var blockName = regexp.MustCompile(`r\d+`)

// blockIn finds the block's name in a label, or in an object's name.
func blockIn(text string) string { return blockName.FindString(text) }

// links returns the edges that the roots' files or states show.
func (e *estate) links() links {
	all := maps.Clone(e.reads)
	for _, root := range e.roots {
		var file struct {
			Resources []struct {
				Instances []struct {
					Attributes struct {
						Config struct{ Value struct{ Path, Key string } }
					}
				}
			}
		}
		e.readState(root, &file)
		for _, resource := range file.Resources {
			for _, instance := range resource.Instances {
				if at := cmp.Or(instance.Attributes.Config.Value.Path, instance.Attributes.Config.Value.Key); at != "" {
					all[[2]string{root, path.Base(path.Dir(at))}] = true
				}
			}
		}
	}
	return all
}

// needs returns the blocks that an old object depends on, however far. No state tells those of other roots, but its tags do.
func (e *estate) needs(old attributes, all []cloud.Object) []string {
	direct := func(name string, tags map[string]string) []string {
		return blockName.FindAllString(tags["parents"]+" "+tags["watches"], -1)
	}
	found := direct(old.Name, old.Tags)
	for i := 0; i < len(found); i++ {
		for _, o := range all {
			for _, name := range direct(o.Name, o.Tags) {
				if blockIn(o.Name) == found[i] && !slices.Contains(found, name) {
					found = append(found, name)
				}
			}
		}
	}
	return found
}

// operations returns those of the joined plan, each replacement in the order that its root has planned.
func (e *estate) operations(r *run, joined map[string][]change) (ops []operation) {
	for _, root := range e.roots {
		changes := slices.Clone(joined[root])
		for index, c := range changes {
			if own := slices.IndexFunc(r.plans[root].Changes, func(own change) bool { return own.describe() == c.describe() }); own >= 0 {
				changes[index] = r.plans[root].Changes[own]
			}
		}
		for _, op := range operations(changes, e.stateIn(root)) {
			op.root = root
			ops = append(ops, op)
		}
	}
	objects, err := e.cloud.Objects()
	e.check(err)
	for index, op := range ops {
		needs := e.needs(op.Change.Before, objects)
		for _, other := range ops {
			isOldName := func(dep string) bool { return other.Previous != "" && blockIn(dep) == blockIn(other.Name) }
			if other.root != op.root && slices.Contains(needs, blockIn(other.Name)) || slices.ContainsFunc(op.stored, isOldName) {
				ops[index].stored = append(slices.Clip(ops[index].stored), other.block())
			}
		}
	}
	return ops
}

// checkWork sees that the run did nothing but what was planned, and all of that which its fault could not hold up.
func (e *estate) checkWork(r *run) {
	left := slices.Clone(r.ops)
	for _, call := range r.calls {
		if call.Event != cloud.Begin {
			continue
		}
		index := slices.IndexFunc(left, func(op operation) bool { return op.matches(call) })
		if index < 0 {
			e.Fatalf("%v was not planned, or was done twice:\n%s", call, r.printed)
		}
		left = slices.Delete(left, index, index+1)
	}
	for _, op := range left {
		if !r.mayHoldUp(op) {
			e.Fatalf("%s was left undone:\n%s", op, r.printed)
		}
	}
}

// mayHoldUp goes by whole roots. A destroy holds up its upstream, a write its readers, and any operation its upstream's destroys.
func (r *run) mayHoldUp(op operation) bool {
	if r.fault == nil {
		return false
	}
	if r.isDeferred(op) || r.defers && op.destroys() { // no round follows a failure
		return true
	}
	held := []string{r.fault.root}
	if r.fault.destroys() {
		held = r.links.reach(upstream, held...)
	}
	if !r.destroys {
		held = r.links.reach(readers, held...)
	}
	if op.destroys() {
		held = r.links.reach(upstream, held...)
	}
	return slices.Contains(held, op.root)
}

func (r *run) isDeferred(op operation) bool {
	return !slices.ContainsFunc(r.plans[op.root].Changes, func(c change) bool { return c.describe() == op.describe() })
}

func (o operation) String() string { return o.verb + " " + o.Address + " in " + o.root }

// checkOrder holds each root to the table as if it were alone, and then the relations that cross roots.
func (e *estate) checkOrder(r *run) {
	configured := e.cut.dependencies()
	for _, root := range e.roots {
		own := slices.DeleteFunc(slices.Clone(r.ops), func(op operation) bool { return op.root != root })
		if len(r.plans[root].Deferred) == 0 {
			checkOrder(e.T, own, relations(own, configured), r.calls)
		}
	}
	for i, next := range relations(r.ops, configured) {
		for _, j := range next {
			first, second := r.ops[i], r.ops[j]
			if first.root == second.root {
				continue
			}
			e.counts.Add(map[string]bool{"relations across roots": true})
			if !second.overtakes(first, r.calls) {
				continue
			}
			reason := r.excuse(first, second)
			isUndone := r.fault != nil && first.destroys() && first.when(cloud.Done, r.calls) < 0
			if isUndone && !second.destroys() && !slices.Contains(configured[first.block()], second.block()) {
				reason = cmp.Or(reason, "after a failure, to a write that only the old object has read")
			}
			if reason == "" {
				e.Fatalf("%s started before %s had ended:\n%s", second, first, r.printed)
			}
			e.counts.Add(map[string]bool{"relations that gave way " + reason: true})
		}
	}
	if r.says(givesWay) && !r.defers && !slices.ContainsFunc(r.ops, operation.destroysLate) {
		e.Fatalf("every destroy can come early, but the order gives way:\n%s", r.printed)
	}
}

func (o operation) destroysLate() bool { return o.destroys() && o.late }

// The summaries of the warnings with which the order gives way.
const (
	givesWay = "A destroy comes before a reader in another root lets go"
	formLoop = "The roots form a loop"
)

func (r *run) says(words string) bool {
	return strings.Contains(strings.Join(strings.Fields(r.printed), " "), words)
}

// excuse names the departure from the table that lets the second operation overtake the first, or returns "".
func (r *run) excuse(first, second operation) string {
	has := func(roots []string, match func(operation) bool) bool {
		return slices.ContainsFunc(r.ops, func(op operation) bool { return slices.Contains(roots, op.root) && match(op) })
	}
	// A late destroy, or a deferred one, cannot come early. Nor can those that wait for it, in its root or above.
	isStuck := func(op operation) bool {
		return r.defers || has(r.links.reach(readers, op.root), operation.destroysLate)
	}
	isPlainDestroy := func(op operation) bool { return op.destroys() && !op.late }
	isUpstream := slices.Contains(r.links.reach(upstream, first.root), second.root)
	isNamed := r.says(second.block()+" will be destroyed while") || r.says("more similar warning") // text folds them, and JSON does not
	switch {
	case r.destroys || !first.destroys() && !second.destroys():
		return ""
	case second.destroys() && isUpstream && r.says(givesWay) && isNamed:
		return "with a warning"
	case r.links.hasLoop() && (r.says(formLoop) || !first.destroys() || !second.destroys()):
		return "to a reversed edge"
	case first.destroys() && second.destroys():
		return ""
	case first.destroys() && isStuck(first):
		return "to a destroy that cannot come early"
	case !first.destroys() && r.isDeferred(first) && (first.isNew || !isUpstream): // as in one root: only an old reader holds a destroy
		return "to a later round"
	case !isUpstream && len(second.Change.Actions) == 1 && has(r.links.reach(upstream, second.root), isPlainDestroy):
		return "to a late delete that goes early"
	}
	return ""
}
