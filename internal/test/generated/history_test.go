package generated

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/state"
	"loam/internal/state/history"
)

const (
	recordsReplayed = "records replayed under the law for history"
	editsUndone     = "edits taken back under the law for undo"
)

// checkHistory tests, at one step in five, that the step's record has no secret, and leads from the old state's instances to the new one's.
func (s *step) checkHistory(command []string) {
	if !*useExpect || s.turn(5) != 1 { // a build without -expect has no history either
		return
	}
	shown := s.loam.run(s, []string{"history", "-json"})
	s.checkPrinted([]string{"history"}, shown)
	var answer struct{ Records []history.Record }
	check(s.loam.t, json.Unmarshal([]byte(shown.stdout), &answer))
	isNew := len(answer.Records) > 0 && answer.Records[0].Time.After(s.began)
	switch {
	case !isNew && !s.got.failed():
		s.found = append(s.found, difference{s, []string{"law for history", command[0]}, absent{}, "a record"})
		return
	case !isNew:
		return
	}
	record := answer.Records[0]
	if isSuccess := record.Outcome == history.Succeeded || record.Outcome == history.Partial; isSuccess == s.got.failed() {
		s.found = append(s.found, difference{s, []string{"law for history", "outcome"}, string(record.Outcome), s.got.stderr})
	}
	before, after := s.decoded(s.beforeBytes), s.decoded(s.loam.state())
	if len(before.HiddenKeys)+len(after.HiddenKeys) > 0 || strings.Contains(shown.stdout, "(sensitive)") {
		return // all such keys look alike
	}
	s.counts.add(recordsReplayed)
	had, has := instancesIn(before), instancesIn(after)
	arrived, isNamed := map[string]bool{}, map[string]bool{}
	for _, c := range record.Changes {
		if c.Action == history.Move {
			arrived[c.Address] = had[c.From]
			delete(had, c.From)
		}
	}
	maps.Copy(had, arrived)
	for _, c := range record.Changes {
		appears := c.Action == history.Create || c.Action == history.Replace || c.Action == history.Import || c.Action == history.Add
		vanishes := c.Action == history.Destroy || c.Action == history.Forget || c.Action == history.Gone
		isNamed[c.Address] = isNamed[c.Address] || c.Failed || has[c.Address] && appears || !has[c.Address] && vanishes
	}
	for _, at := range slices.Concat(slices.Collect(maps.Keys(had)), slices.Collect(maps.Keys(has))) {
		if had[at] != has[at] && !isNamed[at] {
			s.found = append(s.found, difference{s, []string{"law for history", at}, shown.stdout, "the change that made or removed it"})
		}
	}
}

func (s *step) decoded(data []byte) *state.State {
	if len(data) == 0 {
		return state.New()
	}
	decoded, err := state.Decode(data)
	check(s.loam.t, err)
	return decoded
}

func instancesIn(s *state.State) map[string]bool {
	all := map[string]bool{}
	for _, entry := range s.All() {
		if entry.Addr.Mode == addr.Managed {
			all[entry.Addr.Instance.String()] = true
		}
	}
	return all
}

// checkUndo takes back each edit that succeeded, which must give the old state under a higher serial. An apply must be refused.
func (s *step) checkUndo(command []string) {
	isEdit := command[0] != "apply" && command[0] != "refresh"
	if !*useExpect || s.got.failed() || !isEdit && s.turn(11) != 0 {
		return
	}
	edited := s.loam.state()
	defer s.loam.store(s.loam.stored())
	undone := s.loam.run(s, []string{"state", "undo"})
	s.checkPrinted([]string{"state undo"}, undone)
	if undone.failed() == isEdit {
		s.found = append(s.found, difference{s, []string{"law for undo", command[0]}, undone.printed(), "the opposite"})
	} else if isEdit {
		s.counts.add(editsUndone)
		if now := s.decoded(s.loam.state()); !state.Equal(now, s.decoded(s.beforeBytes)) || now.Serial <= s.decoded(edited).Serial {
			s.found = append(s.found, difference{s, []string{"law for undo", "state"}, string(s.loam.state()), string(s.beforeBytes)})
		}
	}
}
