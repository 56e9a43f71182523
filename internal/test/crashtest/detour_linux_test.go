package crashtest

import (
	"maps"
	"slices"
	"strings"
)

// A detour is a move that no object could make, or one that is taken back. Afterwards each doubt must guard what it did before.

func (s *sequence) detour() {
	if len(s.inDoubt) == 0 {
		return
	}
	s.storeMoves()
	m := s.inDoubt[s.IntN(len(s.inDoubt))]
	[]func(member){s.moveOntoOccupied, s.passThrough, s.recount}[s.IntN(3)](m)
	s.check()
}

// moveOntoOccupied stores a moved block that leads to a resource with objects, and then takes it back.
func (s *sequence) moveOntoOccupied(m member) {
	tracked := knowledge{addresses: s.killed.onRecord().addresses}
	rivals := slices.DeleteFunc(s.declared(), func(g *group) bool { return g == m.group || !tracked.hasAnythingAt(g.resource()) })
	if len(rivals) == 0 {
		return
	}
	blocked, instances := rename{m.resource(), rivals[s.IntN(len(rivals))].resource()}, m.instances
	s.note("detour: moved from %s onto %s", blocked.from, blocked.to)
	s.blocks, m.instances = []string{blocked.block()}, 0
	s.applyInBoth("-refresh-only")
	m.instances = instances
}

// passThrough moves another object to the doubt's address and back, which leaves a copy of the doubt beside that object.
func (s *sequence) passThrough(m member) {
	known, at := s.killed.onRecord(), m.instance(m.index)
	tracked, doubted := knowledge{addresses: known.addresses}, knowledge{doubts: known.doubts}
	guests := slices.DeleteFunc(slices.Sorted(maps.Values(known.addresses)), doubted.hasAnythingAt)
	if len(guests) == 0 || tracked.hasAnythingAt(at) {
		return
	}
	s.copiedTo = guests[s.IntN(len(guests))]
	s.note("detour: state mv %s to %s and back", s.copiedTo, at)
	s.killed.succeed("state", "mv", s.copiedTo, at)
	s.killed.succeed("state", "mv", at, s.copiedTo)
}

// recount adds or removes count where that moves no object: on a module call, or together with a rename.
func (s *sequence) recount(m member) {
	old := m.placement
	switch {
	case m.module != "" && m.calls != keyed:
		m.calls = counted - m.calls
	case m.canToggleCount():
		m.name, m.repeated = s.freshName(), counted-m.repeated
		s.blocks = []string{rename{old.resource(), m.resource()}.block()}
	default:
		return
	}
	at := m.instance(m.index)
	s.note("detour: count makes %s of %s", at, old.instance(m.index))
	s.writeFiles()
	_, refusal, _ := strings.Cut(s.killed.ends(s.killed.start(apply()...), 1), "A create is in doubt")
	if !strings.Contains(refusal, "- "+at+"\n") {
		s.killed.Fatalf("the create of %s is not refused:%s", at, refusal)
	}
	m.placement, s.blocks = old, nil
}
