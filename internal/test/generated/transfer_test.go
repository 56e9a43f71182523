package generated

import (
	"path/filepath"

	"loam/internal/addr"
	"loam/internal/state"
)

const movesBetweenRoots = "moves into another root"

// checkTransfer moves a part of a copy of the applied root into an empty one with the same files. Each object must end in just
// one of them, as it was, and depend on nothing in the other.
func (s *step) checkTransfer() {
	if s.turn(4) != 1 || s.got.failed() || s.loam.state() == nil {
		return
	}
	decode := func(x *tool) *state.State {
		decoded, err := state.Decode(x.state())
		check(x.t, err)
		return decoded
	}
	before := decode(s.loam)
	all := before.All()
	if len(all) == 0 {
		return
	}
	chosen := all[s.turn(len(all))].Addr
	part := chosen.At(addr.Key{}).Target()
	if !chosen.Module.IsRoot() {
		part = addr.Target{Module: addr.ModuleInstance{}.Child(chosen.Module.Calls()[0].Name, addr.Key{})}
	}
	home := s.loam.t.TempDir()
	root := func(name string) *tool {
		x := &tool{t: s.loam.t, program: s.loam.program, dir: filepath.Join(home, name), sealing: s.loam.sealing}
		x.lay(s.Files)
		return x
	}
	source, target := root("source"), root("target")
	source.store(s.loam.stored())
	differ := func(what string, got, want node) {
		s.found = append(s.found, differences(s, []string{"law for moves between roots", what}, got, want)...)
	}
	command := []string{"state", "mv", "-to=../target", part.String(), part.String()}
	moved := source.run(s, command)
	if s.checkPrinted(command, moved); moved.failed() {
		differ(part.String(), moved.stderr, "no error")
		return
	}
	s.counts.add(movesBetweenRoots)
	left, arrived := decode(source), decode(target)
	for _, entry := range all {
		own, other := left, arrived
		if part.Contains(entry.Addr.Instance) {
			own, other = arrived, left
		}
		if own.Get(entry.Addr) == nil || other.Get(entry.Addr) != nil {
			differ(entry.Addr.String(), "in the wrong state", "in its own alone")
			continue
		}
		now := *own.Get(entry.Addr)
		now.Provider = entry.Provider // it is that of today's block
		differ(entry.Addr.String()+" is as it was", state.SameButForDependencies(&now, entry.Object), true)
		for _, dep := range now.Dependencies {
			isInOther := part.Touches(dep) != (own == arrived) && len(other.Of(dep.In(dep.Module.Unkeyed()))) > 0
			differ(entry.Addr.String()+" depends on "+dep.String()+" in the other root", isInOther, false)
		}
	}
}
