package generated

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// These narrow any entry of the list of deliberate differences.

func isAbsent(n node) bool { return n == node(absent{}) }

func onlyLoam(d difference) bool { return isAbsent(d.want) }

var entry = regexp.MustCompile(`"mode":"(\w+)"`)

// only holds where one side alone has the entries, and all are resources of the mode.
func only(mode string) func(difference) bool {
	return func(d difference) bool {
		entries := entry.FindAllStringSubmatch(encode(d.got)+encode(d.want), -1)
		isOther := func(match []string) bool { return match[1] != mode }
		return len(entries) > 0 && !slices.ContainsFunc(entries, isOther) && (isAbsent(d.got) || isAbsent(d.want))
	}
}

func all(predicates ...func(difference) bool) func(difference) bool {
	return func(d difference) bool {
		return !slices.ContainsFunc(predicates, func(holds func(difference) bool) bool { return !holds(d) })
	}
}

func refreshing(d difference) bool { return d.step.has("-refresh-only") || d.step.has("refresh") }

func onlyPeer(d difference) bool { return isAbsent(d.got) }

func using(option string) func(difference) bool {
	return func(d difference) bool { return d.step.has(option) }
}

// subject is the entry of the last list of resources on the path.
func (d difference) subject() string {
	for i, key := range slices.Backward(d.path[:len(d.path)-1]) {
		if key == "resources" || key == "resource_changes" || key == "resource_drift" {
			return d.path[i+1]
		}
	}
	return ""
}

// actions is what the reference plans for the subject.
func (d difference) actions() string {
	return strings.Trim(fmt.Sprint(at(d.step.wantPlan, "resource_changes", d.subject(), "change", "actions")), "[]")
}

func planned(actions string) func(difference) bool {
	return func(d difference) bool { return d.actions() == actions }
}

var instanceKey = regexp.MustCompile(`\[.*?\]| .*`)

// block returns the text of a resource's block, or "" where no module has it at its top level.
func (s *step) block(address string) string {
	dir, words := "", strings.Split(instanceKey.ReplaceAllString(address, ""), ".")
	for ; words[0] == "module"; words = words[2:] {
		source := regexp.MustCompile(`module "` + words[1] + `" \{\n +source += "\./(.*)"`).FindStringSubmatch(s.Files[dir+"main.tf"])
		if source == nil {
			return ""
		}
		dir += source[1]
	}
	header := fmt.Sprintf(`(?ms)^\w+ %q %q \{$.*?^\}`, words[len(words)-2], words[len(words)-1])
	return regexp.MustCompile(header).FindString(s.Files[dir+"main.tf"])
}

// declares holds where a file of the configuration has the text.
func declares(text string) func(difference) bool {
	return func(d difference) bool { return strings.Contains(fmt.Sprint(d.step.Files), text) }
}

// blockHas holds where the subject's block has the text.
func blockHas(text string) func(difference) bool {
	return func(d difference) bool { return strings.Contains(d.step.block(d.subject()), text) }
}

func isUndeclared(d difference) bool { return d.subject() != "" && d.step.block(d.subject()) == "" }
