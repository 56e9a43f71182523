package crashtest

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loam/internal/test/testprovider/cloud"
)

var seeds = flag.Uint64("seeds", 6, "how many generated sequences hold a killed run against an unbroken one")

// TestRecoveryLaw puts two worlds through one generated sequence. In one of them a run is killed, and moves follow before it is resumed.
func TestRecoveryLaw(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := &sequence{program: newProgram(seed), whole: newWorld(t, place{}, ""), killed: newWorld(t, place{}, "")}
			s.applyInBoth()
			if len(s.declared()) > 0 && s.IntN(3) == 0 {
				s.moveByBlock(s.pick())
			}
			s.edit()
			s.kill()
			for range 1 + s.IntN(3) {
				s.move(s.pick())
				s.check()
			}
			if s.IntN(2) == 0 {
				s.detour()
			}
			s.resume()
			whole, killed := s.whole.outcome(), s.killed.outcome()
			if !maps.Equal(whole, killed) {
				t.Errorf("the unbroken run ended with\n%v\nand the resumed one with\n%v", whole, killed)
			}
		})
	}
}

// sequence is a program in two worlds.
type sequence struct {
	*program
	whole, killed *world
	inDoubt       []member // the creates that the kill cut off
	copiedTo      string   // the address at which a detour has left a copy of a doubt, if any
}

// member is one instance of a group.
type member struct {
	*group
	index int
}

func (s *sequence) note(format string, args ...any) { s.killed.Logf(format, args...) }

func (s *sequence) writeFiles() {
	for _, w := range []*world{s.whole, s.killed} {
		for path, text := range s.files() {
			w.ok(os.MkdirAll(filepath.Join(w.dir, filepath.Dir(path)), 0o755))
			w.write(w.dir, path, text)
		}
	}
}

func (s *sequence) applyInBoth(flags ...string) {
	s.writeFiles()
	whole, killed := s.whole.start(apply(flags...)...), s.killed.start(apply(flags...)...)
	s.whole.ends(whole, 0)
	s.killed.ends(killed, 0)
	s.movesAreStored()
}

// movesAreStored drops the moved blocks, so that only what Loam has on record says where a doubt went.
func (s *sequence) movesAreStored() {
	s.blocks = nil
	for _, g := range s.groups {
		g.stored = g.placement
	}
}

func (s *sequence) storeMoves() {
	if len(s.blocks) > 0 || slices.ContainsFunc(s.groups, func(g *group) bool { return g.stored != g.placement }) {
		s.note("apply -refresh-only, and drop the moved blocks")
		s.applyInBoth("-refresh-only")
	}
}

// kill applies in both worlds. In one, a few of the calls that the other made are held, before or after their work, until Loam dies.
func (s *sequence) kill() {
	s.writeFiles()
	w := s.killed
	s.whole.steer("calls.log", "")
	w.steer("calls.log", "")
	s.whole.succeed(apply()...)
	calls := slices.DeleteFunc(s.whole.changes(), func(c cloud.Call) bool { return c.Event != cloud.Begin })
	slices.SortFunc(calls, func(a, b cloud.Call) int { return strings.Compare(a.Op+a.Name, b.Op+b.Name) })
	creates := slices.DeleteFunc(slices.Clone(calls), func(c cloud.Call) bool { return c.Op != "create" })
	holds := map[string]string{}
	for _, from := range [][]cloud.Call{creates, creates, calls}[:1+s.IntN(3)] {
		call := from[s.IntN(len(from))]
		holds["hold."+call.Op+"."+call.Name] = []string{"", "after", "after"}[s.IntN(3)]
	}
	for file, when := range holds {
		w.steer(file, when)
	}
	s.note("kill an apply of\n%v\nwith %v", s.files(), holds)
	p := w.start(apply()...)
	isHeld := func(c cloud.Call) bool {
		_, held := holds["hold."+c.Op+"."+c.Name]
		return held
	}
	w.await("a call that is held", func() bool { return slices.ContainsFunc(w.changes(), isHeld) || p.hasEnded() })
	time.Sleep(time.Duration(10+s.IntN(40)) * time.Millisecond)
	w.ok(p.Process.Kill())
	<-p.ended
	named := w.onRecord().doubts
	for file := range holds {
		w.unsteer(file)
	}
	w.steer("calls.log", "")
	s.movesAreStored()
	for _, g := range s.groups {
		for index := range g.instances {
			if named["create "+g.instance(index)] {
				s.inDoubt = append(s.inDoubt, member{g, index})
			}
		}
	}
	s.note("%d creates in doubt, of %v", len(s.inDoubt), slices.Sorted(maps.Keys(named)))
}

// pick prefers a group with a create in doubt.
func (s *sequence) pick() *group {
	if len(s.inDoubt) > 0 && s.IntN(4) > 0 {
		return s.inDoubt[s.IntN(len(s.inDoubt))].group
	}
	declared := s.declared()
	return declared[s.IntN(len(declared))]
}

func (s *sequence) move(g *group) {
	switch choice := s.IntN(5); {
	case choice < 2 && g.canToggleCount():
		s.storeMoves()
		g.repeated = counted - g.repeated
		s.note("count changes: %s is now %s", g.stored.instance(0), g.instance(0))
		s.check()
		s.storeMoves() // a moved block would rule out the implied move
	case choice%2 == 0:
		s.moveByBlock(g)
	default:
		s.moveByCommand(g)
	}
}

func (s *sequence) moveByBlock(g *group) {
	for _, r := range s.relocate(g) {
		s.note("moved from %s to %s", r.from, r.to)
		s.blocks = append(s.blocks, r.block())
	}
}

func (s *sequence) moveByCommand(g *group) {
	s.storeMoves()
	known := s.killed.onRecord()
	for _, r := range s.relocate(g) {
		s.note("state mv %s %s", r.from, r.to)
		s.whole.succeed("state", "mv", r.from, r.to)
		if known.hasAnythingAt(r.from) { // the kill may have come before its create began
			s.killed.succeed("state", "mv", r.from, r.to)
		}
	}
	g.stored = g.placement
}

// check wants each create in doubt named where its object would be, and refused. No other object may be untracked.
func (s *sequence) check() {
	s.writeFiles()
	w, excused := s.killed, map[string]bool{}
	if len(s.inDoubt) > 0 {
		refused := apply()
		if s.IntN(3) == 0 {
			w.succeed("plan", "-out=saved")
			refused = []string{"apply", "saved"}
		}
		w.ends(w.start(refused...), 1, "A create is in doubt")
	}
	if w.begun() > 0 {
		w.Fatalf("operations began unasked: %v", w.changes())
	}
	known := w.onRecord()
	delete(known.doubts, "create "+s.copiedTo)
	for _, m := range s.inDoubt {
		excused[m.objectName(m.index)] = true
		if at := m.stored.instance(m.index); !known.doubts["create "+at] {
			w.Fatalf("the create of %s is no longer named in\n%s", at, known.warnings)
		}
	}
	w.account(known, func(object cloud.Object) bool { return excused[object.Name] })
}

// resume imports what exists. It accepts duplicates only if a doubt is left, so an import must end the doubt that it answers.
func (s *sequence) resume() {
	w := s.killed
	byCommand := s.IntN(2) == 0
	if byCommand {
		s.storeMoves() // as in Terraform, a resource cannot move to where an import has put something
	}
	s.writeFiles()
	s.whole.succeed(apply()...)
	known, flags := w.onRecord(), []string(nil)
	if s.copiedTo != "" {
		flags = []string{"-accept-duplicates"}
	}
	untracked := slices.DeleteFunc(w.objects(), func(object cloud.Object) bool { return known.addresses[object.ID] != "" })
	for _, m := range s.inDoubt {
		found := slices.IndexFunc(untracked, func(object cloud.Object) bool { return object.Name == m.objectName(m.index) })
		switch {
		case found < 0:
			flags = []string{"-accept-duplicates"}
		case byCommand:
			w.succeed("import", m.instance(m.index), untracked[found].ID)
		default:
			s.blocks = append(s.blocks, fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", m.instance(m.index), untracked[found].ID))
		}
	}
	s.note("resume with %d imports, by command: %t, and the flags %q", len(untracked), byCommand, flags)
	s.writeFiles()
	w.succeed(apply(flags...)...)
}

// outcome describes the object at each address. There must be no other object, and no doubt.
func (w *world) outcome() map[string]string {
	known := w.onRecord()
	if len(known.doubts) > 0 {
		w.Fatalf("doubts are left:\n%s", known.warnings)
	}
	w.account(known, func(cloud.Object) bool { return false })
	described := map[string]string{}
	for _, object := range w.objects() {
		described[known.addresses[object.ID]] = fmt.Sprint(object.Name, " ", *object.Size, " ", object.Tags)
	}
	return described
}
