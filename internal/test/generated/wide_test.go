package generated

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"loam/internal/test/testprovider/sim"
)

// ballast is enough objects for reads to go wide.
const ballast = 200

// checkWideReads tests the law for wide reads, at one step in twelve. With ballast beside the program's objects, the plan
// against a slow provider must be the one at -parallelism=10. Every other time, the provider takes a throttled read for a missing object.
func (s *step) checkWideReads() {
	stored := s.loam.state()
	if s.turn(12) != 1 || stored == nil || s.has("-refresh=false") {
		return
	}
	s.loam.write("main.tf", fmt.Appendf(nil, "%s\nresource \"sim_item\" \"ballast\" {\n  count = %d\n  name = \"ballast\"\n}\n",
		s.Files["main.tf"], ballast))
	defer s.loam.store(s.loam.stored())
	s.loam.setState(s.withBallast(stored))
	defer s.loam.write("main.tf", []byte(s.Files["main.tf"]))
	defer func() { s.service = sim.Service{} }()

	planWith := func(flags ...string) (node, result) {
		const saved = "wide.plan"
		if s.has("-target") {
			flags = append(flags, "-target=sim_item.ballast")
		}
		command := slices.Concat(s.Command, flags, []string{"-out=" + saved})
		planned := s.loam.run(s, command)
		if s.checkPrinted(command, planned); planned.failed() {
			return "failed", planned
		}
		return planOf(s.loam.t, s.loam.run(s, []string{"show", "-json", saved})), planned
	}
	want, _ := planWith("-parallelism=10")
	s.service = sim.Service{Latency: 30 * time.Millisecond, Width: []int{0, 20}[s.turn(24)/12]}
	got, planned := planWith("-timings")
	if strings.Contains(planned.stderr, "wide reads") {
		s.counts.add(plansWide)
	}
	s.found = append(s.found, differences(s, []string{"law for wide reads"}, got, want)...)
}

func (s *step) withBallast(stored []byte) []byte {
	var instances []string
	for index := range ballast {
		instances = append(instances, fmt.Sprintf(
			`{"index_key": %d, "attributes": {"id": "ballast@1", "name": "ballast", "serial": 1, "rule": [], "grant": []}}`, index))
	}
	var file map[string]json.RawMessage
	var resources []json.RawMessage
	check(s.loam.t, json.Unmarshal(stored, &file))
	check(s.loam.t, json.Unmarshal(file["resources"], &resources))
	resources = append(resources, fmt.Appendf(nil,
		`{"mode": "managed", "type": "sim_item", "name": "ballast", "provider": "provider[\"%s\"]", "instances": [%s]}`,
		sim.Source, strings.Join(instances, ",")))
	var err error
	file["resources"], err = json.Marshal(resources)
	check(s.loam.t, err)
	stored, err = json.Marshal(file)
	check(s.loam.t, err)
	return stored
}
