package campaign

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loam/internal/test/generated/ordering"
	"loam/internal/test/testprovider/cloud"
)

// evidence is what a run has said, and what it has left.
type evidence struct {
	phase
	layers
	removed map[string]int

	succeeded bool
	messages  []message       // of all its clients
	doubts    map[string]bool // the names of the objects that the last of those has named
	calls     []cloud.Call
	objects   []cloud.Object
	recorded  map[string]*record // by ID
}

// message is a line of -json.
type message struct {
	Type, Root string
	Diagnostic struct{ Severity, Summary, Detail string }
	Hook       struct {
		Action   string
		ID       string `json:"id_value"`
		Resource struct {
			Name string `json:"resource_name"`
		}
	}
}

// record is an object in a state.
type record struct {
	Deposed, Status string
	Attributes      struct {
		ID, Name string
		Size     int
		Tags     map[string]string
	}
}

const inDoubt = "A create is in doubt"

var listed = regexp.MustCompile(`- fake_object(\.\w+)`)

func (s *siege) gather(p phase, calls []cloud.Call) *evidence {
	e := &evidence{
		phase: p, layers: s.layers, removed: s.removed, succeeded: s.client().err == nil,
		calls: slices.DeleteFunc(calls, func(c cloud.Call) bool { return !ordering.IsWork(c) }), recorded: map[string]*record{},
	}
	for _, client := range s.clients {
		e.doubts = map[string]bool{}
		for line := range strings.Lines(client.printed()) {
			var m message
			if json.Unmarshal([]byte(line), &m) != nil { // a notice, or a line that a kill has cut
				continue
			}
			if e.messages = append(e.messages, m); m.Diagnostic.Summary == inDoubt {
				for _, found := range listed.FindAllStringSubmatch(m.Diagnostic.Detail, -1) {
					e.doubts[m.Root+found[1]] = true
				}
			}
		}
	}
	var err error
	e.objects, err = s.cloud.Objects()
	s.check(err)
	for _, root := range s.names {
		var state struct {
			Resources []struct {
				Mode      string
				Instances []*record
			}
		}
		if data := s.State(root); data != nil {
			s.check(json.Unmarshal(data, &state))
		}
		for _, resource := range state.Resources {
			for _, r := range resource.Instances {
				if resource.Mode == "managed" {
					e.recorded[r.Attributes.ID] = r
				}
			}
		}
	}
	return e
}

func (e *evidence) said() (text string) {
	for _, m := range e.messages {
		if d := m.Diagnostic; d.Severity == "error" {
			text += fmt.Sprintln(m.Root, d.Severity, d.Summary, d.Detail)
		}
	}
	return text
}

// audit returns the promises that the run has broken.
func (e *evidence) audit() (complaints []string) {
	complain := func(format string, args ...any) { complaints = append(complaints, fmt.Sprintf(format, args...)) }
	if e.succeeded != (len(e.doubts) == 0) {
		complain("the exit code does not fit the doubts %v", e.doubts)
	}
	for _, m := range e.messages {
		if d := m.Diagnostic; d.Severity == "error" && d.Summary != inDoubt && d.Summary != "The apply failed" {
			complain("%s has the error %q", m.Root, d.Summary)
		} else if m.Type == "apply_complete" && m.Hook.Action != "read" && !e.isOnRecord(m) {
			complain("%s has printed %v, which is not on record", m.Root, m.Hook)
		}
	}
	begun := map[string]bool{}
	for _, call := range e.calls {
		if call.Event == cloud.Refused {
			complain("the cloud has refused %v", call)
		} else if call.Op == "create" && call.Event == cloud.Begin {
			if begun[call.Name] {
				complain("%s was created twice", call.Name)
			}
			begun[call.Name] = true
		}
	}
	excused := map[string]bool{}
	for _, o := range e.objects {
		if e.recorded[o.ID] == nil {
			if !e.doubts[o.Name] || excused[o.Name] {
				complain("%s is lost", o.ID)
			}
			excused[o.Name] = true
		}
	}
	stopped := map[string]bool{}
	for name := range e.doubts {
		stopped[name[:strings.Index(name, ".")]] = true
	}
	held := e.heldBy(stopped, e.name == "replace, create first")
	for _, root := range e.names {
		if exist, recorded, want := e.inventory(root); !held[root] && (!slices.Equal(exist, want) || !slices.Equal(recorded, want)) {
			complain("%s is unfinished: the cloud has %q and the state %q, for %q", root, exist, recorded, want)
		}
	}
	return complaints
}

func (e *evidence) isOnRecord(m message) bool {
	r := e.recorded[m.Hook.ID]
	if m.Hook.Action != "delete" {
		return r != nil && r.Attributes.Tags["tag"] == fmt.Sprint(e.tag)
	}
	return !slices.ContainsFunc(slices.Collect(maps.Values(e.recorded)), func(r *record) bool {
		isOld := e.command == "destroy" || r.Attributes.Size != e.sizeOf(m.Hook.Resource.Name)
		return isOld && r.Attributes.Name == m.Root+"."+m.Hook.Resource.Name
	})
}

func (s shape) sizeOf(label string) int {
	return map[string]int{"plain": s.plain, "early": s.early, "leaf": 1}[label]
}

// inventory describes a root's objects. An ID counts the creates of its name, of which there must have been one for each size.
func (e *evidence) inventory(root string) (exist, recorded, want []string) {
	for _, label := range []string{"early", "leaf", "plain"} {
		name, size := root+"."+label, e.sizeOf(label)
		if e.command != "destroy" {
			want = append(want, fmt.Sprint(name, "-", size+e.removed[name], " ", size, " ", e.tag))
		}
		for _, o := range e.objects {
			if o.Name == name {
				exist = append(exist, fmt.Sprint(o.ID, " ", *o.Size, " ", o.Tags["tag"]))
			}
		}
		for id, r := range e.recorded {
			if r.Attributes.Name == name {
				recorded = append(recorded, fmt.Sprint(id, " ", r.Attributes.Size, " ", r.Attributes.Tags["tag"], r.Deposed, r.Status))
			}
		}
	}
	return exist, recorded, want
}

// checkAuditFails spoils the evidence of a sound run that has left objects, in each way that the audit is to notice.
func (e *evidence) checkAuditFails(t testing.TB) {
	first := e.objects[0]
	for complaint, spoil := range map[string]func(*evidence){
		"is lost":       func(e *evidence) { delete(e.recorded, first.ID) },
		"is unfinished": func(e *evidence) { e.objects = e.objects[1:] },
		"does not fit":  func(e *evidence) { e.succeeded = false },
		"created twice": func(e *evidence) {
			e.calls = slices.Repeat([]cloud.Call{{Op: "create", Event: cloud.Begin, Name: first.Name}}, 2)
		},
		"has refused": func(e *evidence) { e.calls = []cloud.Call{{Op: "delete", Event: cloud.Refused}} },
		"not on record": func(e *evidence) {
			e.messages = []message{{Type: "apply_complete"}}
			e.messages[0].Hook.ID = first.Name + "-9"
		},
	} {
		spoiled := *e
		spoiled.recorded = maps.Clone(e.recorded)
		if spoil(&spoiled); !strings.Contains(fmt.Sprint(spoiled.audit()), complaint) {
			t.Errorf("want the complaint %q, got %q", complaint, spoiled.audit())
		}
	}
}
