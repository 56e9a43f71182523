package generated

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// These narrow the deliberate differences in what a state records.

// fewer tells that Loam's list has nothing that the reference's lacks.
func fewer(d difference) bool {
	got, _ := d.got.([]node)
	want, _ := d.want.([]node)
	return !slices.ContainsFunc(got, func(element node) bool { return !slices.Contains(want, element) })
}

func moreInLoam(d difference) bool { return fewer(difference{got: d.want, want: d.got}) }

// beyond lists the names that one list has and the other lacks.
func beyond(list, other node) (names []string) {
	elements, _ := list.([]node)
	others, _ := other.([]node)
	for _, element := range elements {
		if !slices.Contains(others, element) {
			names = append(names, fmt.Sprint(element))
		}
	}
	return names
}

func changesWithFewer(d difference) bool {
	return d.actions() != "no-op" && (fewer(d) || declares("moved {")(d))
}

var dataAddress = regexp.MustCompile(`\bdata\.`)

// dropsStale tells that the reference lists no dependency beyond Loam's but what is not declared,
// or checks' data sources and what they read.
func dropsStale(d difference) bool {
	got, _ := d.got.([]node)
	want, _ := d.want.([]node)
	stale := slices.DeleteFunc(slices.Clone(want), func(name node) bool { return slices.Contains(got, name) })
	isDeclared := func(name node) bool { return d.step.block(fmt.Sprint(name)) != "" }
	isOfCheck := func(name node) bool { return dataAddress.MatchString(fmt.Sprint(name)) && !isDeclared(name) }
	return len(stale) > 0 && !slices.ContainsFunc(stale, isDeclared) || slices.ContainsFunc(stale, isOfCheck)
}

func inheritsOrder(d difference) bool {
	return strings.Contains(d.path[len(d.path)-2], "deposed") || !strings.Contains(d.step.block(d.subject()), "create_before_destroy")
}

// differsInUnmade tells that no dependency which one side lacks has an object.
func differsInUnmade(d difference) bool {
	hasObject := func(name string) bool { return at(d.step.gotState, "resources", name) != nil }
	return !slices.ContainsFunc(append(beyond(d.want, d.got), beyond(d.got, d.want)...), hasObject)
}

// addsOnlyModules tells that Loam has all the reference's dependencies, and further ones in a module that is named whole.
func addsOnlyModules(d difference) bool {
	isOther := func(name string) bool {
		words := strings.Split(name, ".")
		return words[0] != "module" || !regexp.MustCompile(`module\.`+words[len(words)-3]+`[^.\w]`).MatchString(fmt.Sprint(d.step.Files))
	}
	return moreInLoam(d) && !slices.ContainsFunc(beyond(d.got, d.want), isOther)
}

func startsEmpty(d difference) bool { return encode(at(d.step.before, "resources")) == "{}" }

func isNewToState(d difference) bool { return at(d.step.before, d.path[1:5]...) == nil }

// isAsBefore tells that Loam left this part of the state as it was.
func isAsBefore(d difference) bool {
	return encode(at(d.step.gotState, d.path[1:]...)) == encode(at(d.step.before, d.path[1:]...))
}

// updateCameToNothing tells that a planned update changed no attribute, and that the reference adds only dependencies
// which the object had before.
func updateCameToNothing(d difference) bool {
	attributes := append(slices.Clone(d.path[1:len(d.path)-1]), "attributes")
	wasStored := func(name string) bool { return slices.Contains(beyond(at(d.step.before, d.path[1:]...), nil), name) }
	return fmt.Sprint(at(d.peerChange(), "change", "actions")) == "[update]" && fewer(d) &&
		encode(at(d.step.gotState, attributes...)) == encode(at(d.step.before, attributes...)) &&
		!slices.ContainsFunc(beyond(d.want, d.got), func(name string) bool { return !wasStored(name) })
}

// peerChange is what the reference plans for the stored instance on the path.
func (d difference) peerChange() node {
	key := strings.Trim(d.path[4], "[]")
	suffix := "[" + key + "]"
	if key == "" {
		suffix = ""
	}
	changes := at(d.step.wantPlan, "resource_changes")
	if change := at(changes, d.subject()+suffix); change != nil {
		return change
	}
	return at(changes, d.subject()+`["`+key+`"]`)
}

// reachesTrigger tells that the subject or one of its dependencies triggers an action.
func reachesTrigger(d difference) bool {
	return slices.ContainsFunc(append(beyond(d.want, nil), d.subject()), func(name string) bool {
		return strings.Contains(d.step.block(name), "action_trigger")
	})
}

// hasMixedKeys tells that a state edit has left a resource with an unkeyed instance beside keyed ones.
func hasMixedKeys(d difference) bool {
	instances, _ := at(d.step.before, "resources", d.subject(), "instances").(object)
	return instances["[]"] != nil && len(instances) > 1
}
