package ordering

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
)

// The law: an estate plans the actions of one configuration with each root as a module.
// That configuration starts each run from the estate's states and cloud, so the two are comparable after a failure too.

type storedResource struct {
	Module    string                       `json:"module"`
	Mode      string                       `json:"mode"`
	Type      string                       `json:"type"`
	Name      string                       `json:"name"`
	Provider  string                       `json:"provider"`
	Instances []map[string]json.RawMessage `json:"instances"`
}

// joinStates returns the estate's fake objects as the state of the joined configuration.
func (e *estate) joinStates() string {
	all := []storedResource{}
	for _, root := range e.roots {
		var file struct{ Resources []storedResource }
		e.readState(root, &file)
		for _, resource := range file.Resources {
			if resource.Type != "fake_object" {
				continue
			}
			prefix := "module." + root + "."
			resource.Module, resource.Provider = strings.TrimSuffix(prefix+resource.Module, "."), prefix+resource.Provider
			for _, instance := range resource.Instances {
				delete(instance, "dependencies") // its order is not under test
			}
			all = append(all, resource)
		}
	}
	resources, err := json.Marshal(all)
	e.check(err)
	return fmt.Sprintf(`{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "joined", "resources": %s}`, resources)
}

// planJoined returns the changes of the joined configuration by root, each with the address that it has there.
func (e *estate) planJoined(r *run) map[string][]change {
	e.joined.write(map[string]string{"terraform.tfstate": e.joinStates()})
	e.check(os.RemoveAll(string(e.joined.cloud)))
	e.check(os.CopyFS(string(e.joined.cloud), os.DirFS(string(e.cloud))))
	changes, err := e.joined.plan("loam", fmt.Sprint("-destroy=", r.destroys))
	e.check(err)
	byRoot := map[string][]change{}
	for _, c := range changes {
		root := strings.Split(c.Address, ".")[1]
		for _, address := range []*string{&c.Address, &c.Previous, &c.Module} {
			*address = strings.TrimPrefix(strings.TrimPrefix(*address, "module."+root), ".")
		}
		if r.chosen == nil || slices.Contains(r.chosen, root) {
			byRoot[root] = append(byRoot[root], c)
		}
	}
	return byRoot
}

// describe leaves out which half of a replacement comes first.
func (c change) describe() string {
	actions := slices.Sorted(slices.Values(c.Change.Actions))
	return fmt.Sprintln(c.Address, c.Previous, c.Deposed, c.Reason, actions, c.Change.Before, c.Change.After)
}

// checkSamePlan holds each root's plan to the joined one. A root that defers may leave changes for later.
func (e *estate) checkSamePlan(r *run, joined map[string][]change) {
	if r.defers && (!e.cut.hasRounds || r.destroys) {
		e.Fatalf("every count is known, but the plan defers: %v", r.plans)
	}
	for _, root := range e.roots {
		var got, want []string
		for _, c := range r.plans[root].Changes {
			if c.Type == "fake_object" {
				got = append(got, c.describe())
				e.checkReplacement(root, c)
			}
		}
		for _, c := range joined[root] {
			if len(r.plans[root].Deferred) == 0 || slices.Contains(got, c.describe()) {
				want = append(want, c.describe())
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			e.Fatalf("root %s plans\n%s\nbut as a module\n%s", root, got, want)
		}
	}
}

// checkReplacement sees that create_before_destroy is inherited within a root, and from no other.
func (e *estate) checkReplacement(root string, c change) {
	if len(c.Change.Actions) < 2 {
		return
	}
	name, configured := blockIn(c.Name), e.cut.dependencies()
	must := slices.ContainsFunc(e.cut.blocks, func(b *block) bool {
		leads := b.name == name || slices.Contains(configured[b.address()], e.cut.find(name).address())
		return b.early && leads && e.cut.rootOf(b.name).name == root
	})
	may := must
	for _, old := range e.stateIn(root) { // an old object that goes late passes it on too
		may = may || old.isLate() && len(old.Dependencies) > 0
	}
	if createsFirst := c.Change.Actions[0] == "create"; createsFirst && !may || !createsFirst && must {
		e.Fatalf("root %s plans %v for %s", root, c.Change.Actions, c.Address)
	}
}

func (r record) isLate() bool { return r.Early || r.Deposed != "" }

// checkSameObjects applies the joined plan, and holds the clouds to each other.
func (e *estate) checkSameObjects() {
	e.joined.run("loam", "apply", "loam.plan")
	if got, want := e.everything(), e.joined.everything(); got != want {
		e.Fatalf("the estate leaves\n%s\nbut one configuration\n%s", got, want)
	}
}

func (p *project) everything() string {
	objects, err := p.cloud.Objects()
	p.check(err)
	text, err := json.Marshal(objects)
	p.check(err)
	return strings.ReplaceAll(string(text), `{"id"`, "\n"+`{"id"`)
}
