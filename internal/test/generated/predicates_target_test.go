package generated

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"loam/internal/test/testprovider/sim"
)

// These narrow the deliberate differences under -target and -exclude.

func isPartial(d difference) bool { return d.step.has("-target") || d.step.has("-exclude") }

var moduleInstance = regexp.MustCompile(`"module_address":"(module\.\w+\[.*?\])`)

// driftsInOtherInstance tells that the reference refreshed an object of a module instance which no target names.
func driftsInOtherInstance(d difference) bool {
	found := moduleInstance.FindStringSubmatch(encode(d.want))
	return found != nil && d.step.has("-target=module.") && !d.step.has("-target="+strings.ReplaceAll(found[1], `\`, ""))
}

// outputs names the output changes that differ.
func (d difference) outputs() []string {
	if len(d.path) > 2 {
		return d.path[2:3]
	}
	got, _ := d.got.(object)
	want, _ := d.want.(object)
	return slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))
}

// readsWholeModule holds for a root output that names a module, and none of its outputs.
func readsWholeModule(d difference) bool {
	return (onlyLoam(d) || onlyPeer(d)) && !slices.ContainsFunc(d.outputs(), func(name string) bool {
		return !regexp.MustCompile(`output "` + name + `" \{\n.*module\.\w+[^.\w]`).MatchString(d.step.Files["main.tf"])
	})
}

var declaration = regexp.MustCompile(`"((?:data\.)?\w+\.\w+)"`)

// readsSeveral tells that no output reads just one resource.
func readsSeveral(d difference) bool {
	return !slices.ContainsFunc(d.outputs(), func(name string) bool {
		declared := at(d.step.wantPlan, "configuration", "root_module", "outputs", name)
		read := declaration.FindAllString(encode(declared), -1)
		slices.Sort(read)
		read = slices.Compact(read)
		return len(read) == 1 && !strings.HasPrefix(read[0], `"local.`) && !strings.HasPrefix(read[0], `"module.`)
	})
}

// peerLeftPlannedInstance tells that the reference planned a change of the instance, and did not make it.
func peerLeftPlannedInstance(d difference) bool {
	return encode(at(d.step.wantState, d.path[1:]...)) == encode(at(d.step.before, d.path[1:]...)) && d.peerChange() != nil
}

// destroysOrphan tells that the reference destroys an object in a module that no target contains.
func destroysOrphan(d difference) bool {
	changes, _ := d.want.(object)
	if len(d.path) > 2 {
		changes = object{d.path[2]: d.want}
	}
	for address, change := range changes {
		isNamed := slices.ContainsFunc(d.step.Command, func(word string) bool {
			return strings.HasPrefix(word, "-target=") && strings.HasPrefix("-target="+address, word)
		})
		if !isNamed && at(change, "module_address") != nil && strings.HasPrefix(fmt.Sprint(at(change, "action_reason")), "delete_because") {
			return true
		}
	}
	return false
}

func peerNamesModule(d difference) bool {
	return regexp.MustCompile(`(Resource|work\s+with)\s+module\.`).MatchString(d.step.want.printed())
}

// driftedUnnamed tells that the subject was changed outside, and that no target names it.
func driftedUnnamed(d difference) bool {
	name := at(d.step.gotPlan, "resource_changes", d.subject(), "change", "before", "name")
	return !d.step.has("-target="+d.subject()) && slices.ContainsFunc(d.step.events, func(e sim.Event) bool { return e.Name == name })
}

// vanishedUnnamed tells that the reference destroys an object which is gone, and which no target names.
func vanishedUnnamed(d difference) bool {
	name := fmt.Sprint(at(d.want, "change", "before", "name"))
	befell := func(e sim.Event) bool { return e.Mishap == sim.Vanish && strings.HasPrefix(name+"-", e.Name+"-") }
	return !d.step.has("-target="+d.subject()) && slices.ContainsFunc(d.step.events, befell)
}

var mishap = regexp.MustCompile(`fail-(?:create|update|delete|after): ([\w-]+)`)

// failsWherePeerLeftOut tells that Loam failed at a change which the reference planned and did not make.
func failsWherePeerLeftOut(d difference) bool {
	failed := mishap.FindStringSubmatch(d.step.got.printed())
	return failed != nil && !d.step.want.failed() && d.step.peerShowed(failed[1]) &&
		!slices.ContainsFunc(d.step.want.calls, func(call string) bool { return strings.HasPrefix(call, "delete "+failed[1]+"@") })
}

// peerPostponesTarget tells that a target is a data source with depends_on, and that the reference finds nothing to destroy.
func peerPostponesTarget(d difference) bool {
	waits := func(word string) bool {
		target, isTarget := strings.CutPrefix(word, "-target=")
		return isTarget && strings.HasPrefix(d.step.block(target), "data ") && strings.Contains(d.step.block(target), "depends_on")
	}
	return strings.Contains(d.step.want.stdout, "No objects need to be destroyed") && slices.ContainsFunc(d.step.Command, waits)
}
