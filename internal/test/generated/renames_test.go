package generated

import (
	"regexp"
	"slices"
	"strings"
)

var offeredMove = regexp.MustCompile(`moved \{\s+from = (\S+)\s+to   = (\S+)\s+\}`)

// checkRenames pastes the moved blocks that a plan offers for a rename. Each must take its object to the new address.
func (s *step) checkRenames() {
	if !slices.Contains(s.got.summaries("Warning"), "Destroy and create look like a rename") {
		return
	}
	var offers [][]string
	for _, warning := range strings.Split(s.loam.run(s, s.Command).stdout, "Warning: ") {
		if strings.HasPrefix(warning, "Destroy and create") {
			offers = append(offers, offeredMove.FindAllStringSubmatch(warning, -1)...)
		}
	}
	pasted := s.Files["main.tf"]
	for _, offer := range offers {
		pasted += offer[0] + "\n"
	}
	s.loam.write("main.tf", []byte(pasted))
	defer s.loam.write("main.tf", []byte(s.Files["main.tf"]))
	const again = "renamed.plan"
	if planned := s.loam.run(s, append(slices.Clone(s.Command), "-out="+again)); planned.failed() {
		s.found = append(s.found, difference{s, []string{"law for renames"}, planned.stderr, "no error"})
		return
	}
	changes, _ := at(planOf(s.loam.t, s.loam.run(s, []string{"show", "-json", again})), "resource_changes").(object)
	arrivals := map[node]node{}
	for _, change := range changes {
		arrivals[at(change, "previous_address")] = at(change, "address")
	}
	for _, offer := range offers {
		s.counts.add(movesPasted)
		s.found = append(s.found, differences(s, []string{"law for renames", offer[1]}, arrivals[offer[1]], offer[2])...)
	}
}
