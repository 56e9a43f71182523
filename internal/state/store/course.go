package store

import (
	"slices"

	"loam/internal/addr"
	"loam/internal/state"
)

// Course is what a plan or an import does to the addresses and owners of objects, as far as doubts must follow.
type Course struct {
	// Destination returns where the configuration's moves would take an object at the address, were it added to the state.
	Destination func(from addr.Instance, beside *state.State) addr.Instance
	// Imported holds the objects that a person brings in.
	Imported []state.Entry
}

// aim returns where the moves would take the doubt's object if nothing were in its way.
func (c Course) aim(d Doubt) addr.Instance { return c.Destination(d.Addr.Instance, state.New()) }

// uncounted drops each key [0]. Adding or removing count leaves a block's first object the same thing, whether or not it moves.
func uncounted(at addr.Instance) addr.Instance {
	drop := func(key addr.Key) addr.Key {
		if key == addr.IntKey(0) {
			return addr.Key{}
		}
		return key
	}
	calls := at.Module.Calls()
	for i := range calls {
		calls[i].Key = drop(calls[i].Key)
	}
	at.Module, at.Key = addr.ModuleInstance{}.Descend(calls), drop(at.Key)
	return at
}

// Repeated returns the doubts whose objects a plan's creates could make a second time, and those of the creates.
func (s *Store) Repeated(course Course, creates []addr.Instance) (doubts []Doubt, repeats []addr.Instance) {
	open, _ := course.answer(s.Doubts())
	open = slices.DeleteFunc(open, func(d Doubt) bool { return d.Operation != state.Create })
	if len(open) == 0 {
		return nil, nil
	}
	createsAt := map[addr.Instance][]addr.Instance{}
	for _, at := range creates {
		key := uncounted(at)
		createsAt[key] = append(createsAt[key], at)
	}
	for _, d := range open {
		found := slices.Concat(createsAt[uncounted(d.Addr.Instance)], createsAt[uncounted(course.aim(d))])
		if len(found) > 0 {
			doubts, repeats = append(doubts, d), append(repeats, found...)
		}
	}
	slices.SortFunc(repeats, addr.Instance.Compare)
	return doubts, slices.Compact(repeats)
}

// answer parts the doubts into those that stay open and those that the imports answer. One object answers for one create,
// and for the stray that it is.
func (c Course) answer(doubts []Doubt) (open, answered []Doubt) {
	used := make([]bool, len(c.Imported))
	for _, d := range doubts {
		found := -1
		if d.Operation == state.Create && len(c.Imported) > 0 {
			at := uncounted(c.aim(d))
			found = slices.IndexFunc(c.Imported, func(e state.Entry) bool {
				foundElsewhere := d.Result != nil && idOf(d.Result) != "" && e.Addr.Type == d.Addr.Type && agree(e.Object, d.Result)
				return foundElsewhere || uncounted(e.Addr.Instance) == at && d.isAnsweredBy(e.Object)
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
// The creates in doubt whose way an import would block go ahead of it.
func (s *Store) SaveImported(next *state.State, course Course) error {
	h := s.carry(course, func(d Doubt, to addr.Instance) bool {
		return d.Operation == state.Create && course.Destination(d.Addr.Instance, next) != to
	})
	return s.replace(next.Clone(), keepIdentity, h)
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
	h := f.carry(*course, func(d Doubt, _ addr.Instance) bool { return d.Operation == state.Create || next.Get(d.Addr) == nil })
	return f.replace(next.Clone(), keepIdentity, h)
}

// carry ends the doubts that the course answers. Of the others, it takes those that goes selects to where their objects would get.
func (s *Store) carry(course Course, goes func(d Doubt, to addr.Instance) bool) handover {
	open, answered := course.answer(s.Doubts())
	h := handover{end: answered}
	if len(open) == 0 {
		return h
	}
	now, taken := s.State(), map[doubtKey]bool{}
	for _, d := range open {
		taken[d.key()] = true
	}
	for _, d := range open {
		if course.aim(d) == d.Addr.Instance {
			continue
		}
		moved := d
		moved.Addr.Instance = course.Destination(d.Addr.Instance, now)
		// Two doubts never become one. The second waits where it is, and guards its destination from there.
		if taken[moved.key()] || !goes(d, moved.Addr.Instance) {
			continue
		}
		taken[moved.key()], h.begin = true, append(h.begin, moved)
		if !d.sharesAddressIn(now) {
			h.end = append(h.end, d)
		}
	}
	return h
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
		s.hidden.Hide(d.hiddenKeys...)
	}
	s.apply(record{Open: doubts})
	s.rotate() // its header carries them, with their secret keys
	s.mu.Unlock()
	return s.commit(record{}, true)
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
