package generated

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// node is decoded JSON.
type node = any

type object = map[string]node

// absent stands for a key that only one side has.
type absent struct{}

func (absent) MarshalJSON() ([]byte, error) { return []byte(`"(absent)"`), nil }

func encode(n node) string {
	encoded, _ := json.Marshal(n) // it came from JSON
	return string(encoded)
}

// at follows keys, and gives nil where one is missing.
func at(n node, keys ...string) node {
	for _, key := range keys {
		fields, _ := n.(object)
		n = fields[key]
	}
	return n
}

// difference is one place where Loam's result is not the one wanted.
type difference struct {
	step      *step
	path      []string
	got, want node
}

func (d difference) String() string {
	return fmt.Sprintf("step %d, %s: got %.300s, want %.300s", d.step.number, strings.Join(d.path, " / "), encode(d.got), encode(d.want))
}

var particular = regexp.MustCompile(`\[.*?\]|\d+`)

// kind is what stays the same while a script shrinks.
func (d difference) kind() string {
	kind := particular.ReplaceAllString(strings.Join(d.path, " / "), "")
	if strings.HasSuffix(kind, "exit code") {
		return fmt.Sprint(kind, d.got, d.want, d.step.got.summaries("Error"), d.step.want.summaries("Error"))
	}
	return kind
}

// rank puts a plan's changes first, since its other differences mostly follow from those.
func (d difference) rank() int {
	if slices.Contains(d.path, "resource_changes") {
		return 0
	}
	return 1
}

func differences(s *step, path []string, got, want node) (found []difference) {
	gotFields, _ := got.(object)
	wantFields, _ := want.(object)
	if gotFields == nil || wantFields == nil {
		if encode(got) != encode(want) {
			found = append(found, difference{s, path, got, want})
		}
		return found
	}
	all := maps.Clone(gotFields)
	maps.Copy(all, wantFields)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		field := func(fields object) node {
			if n, has := fields[key]; has {
				return n
			}
			return absent{}
		}
		found = append(found, differences(s, append(slices.Clip(path), key), field(gotFields), field(wantFields))...)
	}
	return found
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// decode reads a document, without what is random or has no order.
func decode(t *testing.T, document []byte) object {
	decoder := json.NewDecoder(bytes.NewReader(uuid.ReplaceAll(document, []byte("uuid"))))
	decoder.UseNumber()
	var fields object
	if err := decoder.Decode(&fields); err != nil {
		t.Fatalf("%v in:\n%s", err, document)
	}
	for _, varies := range []string{"timestamp", "lineage", "serial", "terraform_version"} {
		delete(fields, varies)
	}
	if prior, has := fields["prior_state"].(object); has {
		delete(prior, "terraform_version")
	}
	return index("", fields).(object)
}

// index turns each list whose order means nothing into an object, so that a difference names its element.
func index(name string, n node) node {
	switch n := n.(type) {
	case object:
		for key, field := range n {
			n[key] = index(key, field)
		}
	case []node:
		elements := object{}
		for i := range n {
			n[i] = index("", n[i])
			key, keyed := keyOf(name, n[i])
			if !keyed {
				continue
			}
			for elements[key] != nil {
				key += " again"
			}
			elements[key] = n[i]
		}
		if len(elements) > 0 {
			return elements
		}
	}
	return n
}

func keyOf(list string, element node) (string, bool) {
	text := func(keys ...string) string {
		if found := at(element, keys...); found != nil {
			return fmt.Sprint(found)
		}
		return ""
	}
	switch list {
	case "resource_changes", "resource_drift", "child_modules", "checks", "check_results", "objects", "action_invocations", "actions":
		address := cmp.Or(text("address", "to_display"), text("address"), text("config_addr"), text("object_addr"))
		trigger := text("lifecycle_action_trigger", "triggering_resource_address") +
			text("lifecycle_action_trigger", "action_trigger_event")
		return strings.TrimSpace(address + " " + text("deposed") + trigger), address != ""
	case "resources":
		prefix := strings.Trim(text("module")+"."+strings.TrimPrefix(text("mode"), "managed"), ".")
		stored := prefix + "." + text("type") + "." + text("name")
		return strings.TrimSpace(cmp.Or(text("address"), strings.TrimPrefix(stored, ".")) + " " + text("deposed_key")), true
	case "instances":
		if text("deposed") != "" { // its key is random
			delete(element.(object), "deposed")
			return "[" + text("index_key") + "] deposed " + text("attributes", "id"), true
		}
		return "[" + cmp.Or(text("address", "to_display"), text("index_key")) + "]", true
	case "sensitive_attributes", "replace_paths", "relevant_attributes", "problems", "failure_messages":
		return encode(element), true
	}
	return "", false
}

func planOf(t *testing.T, shown result) node {
	if shown.failed() {
		return object{"show -json": shown.printed()}
	}
	return decode(t, []byte(shown.stdout))
}

// stateOf reads a state. Having none is the same as having an empty one, and so it is with a resource.
func stateOf(t *testing.T, content []byte) node {
	if len(content) == 0 {
		content = []byte(`{"version": 4}`)
	}
	state := decode(t, content)
	for _, name := range []string{"resources", "outputs", "check_results"} {
		if _, filled := state[name].(object); !filled {
			state[name] = object{}
		}
	}
	maps.DeleteFunc(state["resources"].(object), func(_ string, resource node) bool { return encode(at(resource, "instances")) == "[]" })
	return state
}

func setOf(lines []string) node {
	set := object{}
	for _, line := range lines {
		set[line] = true
	}
	return set
}

// callsOf counts equal calls.
func callsOf(calls []string) node {
	counts := object{}
	for _, call := range calls {
		call = uuid.ReplaceAllString(call, "uuid")
		count, _ := counts[call].(int)
		counts[call] = count + 1
	}
	return counts
}
