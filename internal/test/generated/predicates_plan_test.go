package generated

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// These narrow the deliberate differences in JSON plans, outputs and checks.

// marks lists the places that a description of sensitivity marks, whether it is a tree or a list of paths.
func marks(n node, prefix string, found map[string]bool) map[string]bool {
	switch n := n.(type) {
	case bool:
		found[prefix] = n
	case []node:
		for i, element := range n {
			marks(element, prefix+"/"+encode(i), found)
		}
	case object:
		for key, field := range n {
			found[prefix+"/"+key] = strings.HasPrefix(key, "[{")
			marks(field, prefix+"/"+key, found)
		}
	}
	return found
}

// marksMore tells that Loam hides all that the reference does.
func marksMore(d difference) bool {
	if isAbsent(d.got) && strings.HasPrefix(d.path[len(d.path)-1], "[{") {
		return false
	}
	got := marks(d.got, "", map[string]bool{})
	for place, marked := range marks(d.want, "", map[string]bool{}) {
		for marked && !got[place] {
			if place == "" {
				return false
			}
			place = place[:max(strings.LastIndex(place, "/"), 0)]
		}
	}
	return true
}

func isEphemeralVariable(d difference) bool {
	names := d.path[2:]
	if all, whole := d.want.(object); whole && len(names) == 0 {
		for name := range all {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if !regexp.MustCompile(`variable "` + name + `" \{\n(  .*\n)*?  ephemeral`).MatchString(d.step.Files["main.tf"]) {
			return false
		}
	}
	return isAbsent(d.got)
}

// knowsMore tells that the reference has no verdict at this place.
func knowsMore(d difference) bool {
	if d.path[len(d.path)-1] == "status" {
		return d.want == "unknown"
	}
	root := map[string]node{"plan": d.step.wantPlan, "state": d.step.wantState}[d.path[0]]
	for depth := len(d.path); depth > 2; depth-- {
		if at(root, append(slices.Clone(d.path[1:depth]), "status")...) == "unknown" {
			return !isAbsent(d.got)
		}
	}
	return false
}

// countsRefreshRightly tells that Loam calls a refresh-only plan empty exactly if the reference's lists nothing.
func countsRefreshRightly(d difference) bool {
	s := d.step
	if !s.has("-refresh-only") || s.gotPlan == nil || s.wantPlan == nil {
		return false
	}
	changed := at(s.wantPlan, "resource_drift") != nil
	outputs, _ := at(s.wantPlan, "output_changes").(object)
	for _, change := range outputs {
		changed = changed || encode(at(change, "actions")) != `["no-op"]`
	}
	return changed == (s.got.code == 2)
}

// sibling is a field of the reference's plan beside the one that differs.
func (d difference) sibling(name string) node {
	return at(at(d.step.wantPlan, d.path[1:len(d.path)-1]...), name)
}

func isNullOutput(d difference) bool { return d.sibling("value") == nil }

var constantBesideReferences = regexp.MustCompile(`"constant_value":("[^"]*"|\w+),"references"`)

func hasReferences(d difference) bool {
	if d.path[len(d.path)-1] == "constant_value" {
		return onlyPeer(d) && d.sibling("references") != nil
	}
	return encode(d.got) == constantBesideReferences.ReplaceAllString(encode(d.want), `"references"`) // in a list of blocks
}

// namesStandIn tells that the reference names a called module's own entry for a provider.
func namesStandIn(d difference) bool {
	return onlyPeer(d) && d.path[2] == "provider_config" || strings.HasPrefix(fmt.Sprint(d.want), "module.")
}

func isUnknown(d difference) bool {
	unknown := at(d.step.wantPlan, "resource_changes", d.subject(), "change", "after_unknown", d.path[len(d.path)-1])
	return strings.Contains(encode(unknown), "true")
}

func hasData(d difference) bool { return strings.Contains(encode(d.step.before), `"mode":"data"`) }

func plansNothing(d difference) bool {
	return hasData(d) && d.step.gotPlan != nil && d.step.wantPlan != nil && at(d.step.wantPlan, "resource_changes") == nil
}

func waitsForEphemeral(d difference) bool {
	said := encode(d.step.wantPlan) + d.step.want.stdout
	return declares(`ephemeral "`)(d) &&
		(strings.Contains(said, "read_because_dependency_pending") || strings.Contains(said, "changes pending"))
}

func storesNull(d difference) bool { return at(d.want, "value") == nil }

func loamHasUnknownOutput(d difference) bool {
	changes, _ := at(d.step.gotPlan, "output_changes").(object)
	for _, change := range changes {
		if strings.Contains(encode(at(change, "after_unknown")), "true") {
			return true
		}
	}
	return d.step.gotPlan == nil && strings.Contains(d.step.got.stdout, "known after apply")
}

var verdict = regexp.MustCompile(`"status":"(pass|fail|error)"`)

func hasNoVerdict(d difference) bool {
	return strings.Contains(encode(d.want), `"status":"unknown"`) &&
		(at(d.want, "status") == "unknown" || !verdict.MatchString(encode(d.want)))
}

// followsDeclaration tells that Loam calls an output sensitive exactly if it is declared so.
func followsDeclaration(d difference) bool {
	declared := at(d.step.wantPlan, "configuration", "root_module", "outputs", d.path[3], "sensitive") == true
	return d.got == declared
}

func hidesDeclaredSecret(d difference) bool {
	return d.got == true && at(d.step.wantPlan, "configuration", "root_module", "outputs", d.path[2], "sensitive") == true
}

func isImported(d difference) bool {
	return at(d.step.wantPlan, "resource_changes", d.subject(), "change", "importing") != nil
}

// hasNoInstances tells that the reference's check has a verdict though nothing was checked.
func hasNoInstances(d difference) bool {
	root := map[string]node{"plan": d.step.wantPlan, "state": d.step.wantState}[d.path[0]]
	check := at(root, d.path[1:3]...)
	return d.want == "pass" && at(check, "instances") == nil && at(check, "objects") == nil
}

func loamHasNoVerdict(d difference) bool { return d.got == "unknown" }

func waitsForModuleInstance(d difference) bool {
	return regexp.MustCompile(`depends_on += \[.*module\.\w+\[`).MatchString(fmt.Sprint(d.step.Files)) &&
		(at(d.got, "action_reason") == "read_because_dependency_pending" || d.path[0] == "calls")
}

// wantsUnknown tells that the reference stored a null or no type, as it does for what it does not know.
func wantsUnknown(d difference) bool {
	return strings.Contains(encode(d.want), "null") || strings.Contains(encode(d.want), `"dynamic"`)
}

// movesModuleUnasked tells that the reference moves an object into or out of a module's instance 0.
func movesModuleUnasked(d difference) bool {
	from, _ := at(d.want, "previous_address").(string)
	if len(d.path) == 4 {
		from, _ = d.want.(string)
	}
	unkeyed := strings.NewReplacer("[0].", ".")
	return from != "" && unkeyed.Replace(from) == unkeyed.Replace(d.subject()) && from != d.subject() && !declares("from = module.")(d)
}

// peerShowsStoredOutput tells that the reference shows an output as it is stored, and Loam a value that a stored object has.
func peerShowsStoredOutput(d difference) bool {
	shown, stored := at(d.step.wantPlan, "output_changes", d.path[2], "before"), at(d.step.before, "outputs", d.path[2], "value")
	return encode(shown) == encode(stored) && strings.Contains(encode(at(d.step.before, "resources")), encode(d.got))
}
