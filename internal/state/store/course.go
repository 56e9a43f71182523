package store

import (
	"slices"

	"loam/internal/addr"
	"loam/internal/state"
)

// Course is what a plan or an import does to the addresses and owners of objects, as far as doubts must follow.
type Course struct {
	// Destination returns where the configuration's moves would take an object at the address.
	Destination func(addr.Instance) addr.Instance
	// Imported holds the objects that a person brings in.
	Imported []state.Entry
}

// Repeated returns the doubts whose objects would be made a second time by creating the instances that creates selects.
func (s *Store) Repeated(course Course, creates func(addr.Instance) bool) []Doubt {
	open, _ := course.answer(s.Doubts())
	return slices.DeleteFunc(open, func(d Doubt) bool {
		return d.Operation != state.Create || !creates(course.Destination(d.Addr.Instance)) && !creates(d.Addr.Instance)
	})
}

// answer parts the doubts into those that stay open and those that the imports answer. One object answers for one create,
// and for the stray that it is.
func (c Course) answer(doubts []Doubt) (open, answered []Doubt) {
	used := make([]bool, len(c.Imported))
	for _, d := range doubts {
		found := -1
		if d.Operation == state.Create && len(c.Imported) > 0 {
			at := c.Destination(d.Addr.Instance)
			found = slices.IndexFunc(c.Imported, func(e state.Entry) bool {
				foundElsewhere := d.Result != nil && idOf(d.Result) != "" && e.Addr.Type == d.Addr.Type && agree(e.Object, d.Result)
				return foundElsewhere || e.Addr.Instance == at && d.isAnsweredBy(e.Object)
			})
		}
		if found < 0 || d.Result == nil && used[found] {
			open = append(open, d)
			continue
		}
		answered, used[found] = append(answered, d), used[found] || d.Result == nil
	}
	return open, answered
}

// SaveImported is Save for a state that has the course's imports, and none of its moves.
func (s *Store) SaveImported(next *state.State, course Course) error {
	_, answered := course.answer(s.Doubts())
	return s.replace(next.Clone(), keepIdentity, handover{end: answered})
}

// Following returns the recorder for applying a plan. Its first Save must be of the plan's prior state, and takes the doubts along.
func (s *Store) Following(course Course) state.Recorder { return &follower{s, &course} }

type follower struct {
	*Store
	course *Course // nil after the first Save
}

func (f *follower) Save(next *state.State) error {
	course := f.course
	f.course = nil
	if course == nil {
		return f.Store.Save(next)
	}
	open, answered := course.answer(f.Doubts())
	h := handover{end: answered}
	taken := map[doubtKey]bool{}
	for _, d := range open {
		taken[d.key()] = true
	}
	for _, d := range open {
		moved := d
		moved.Addr.Instance = course.Destination(d.Addr.Instance)
		objectStayed := d.Operation != state.Create && next.Get(d.Addr) != nil
		// Two doubts never become one. The second waits where it is, and guards its destination from there.
		if !objectStayed && !taken[moved.key()] {
			taken[moved.key()] = true
			h.begin, h.end = append(h.begin, moved), append(h.end, d)
		}
	}
	return f.replace(next.Clone(), keepIdentity, h)
}

// handover is the doubts that begin and end with a new state. The first are on record before it is stored, and the others until
// it has been, so a crash between leaves a doubt twice and never loses it.
type handover struct{ begin, end []Doubt }

// receive records doubts that have been named under another address, or for another state.
func (s *Store) receive(doubts []Doubt) error {
	if len(doubts) == 0 {
		return nil
	}
	s.mu.Lock()
	for _, d := range doubts {
		s.told[d.key()] = true
	}
	s.mu.Unlock()
	return s.commit(record{Open: doubts}, true)
}

// answeredByPush returns the creates whose objects a later version of this state brings in, as errored.tfstate does.
func (s *Store) answeredByPush(next *state.State) []Doubt {
	doubts := s.Doubts()
	if len(doubts) == 0 {
		return nil
	}
	now := s.State()
	if next.Lineage != now.Lineage || next.Serial <= now.Serial {
		return nil
	}
	known := indexObjects(now)
	return slices.DeleteFunc(doubts, func(d Doubt) bool {
		pushed := state.Entry{Addr: d.Addr, Object: next.Get(d.Addr)}
		if d.Operation != state.Create || d.Result != nil || pushed.Object == nil {
			return true
		}
		wasThere := fingerprint(now.Get(d.Addr)) == fingerprint(pushed.Object)
		return wasThere || known.mayHave(pushed) || !d.isAnsweredBy(pushed.Object)
	})
}
