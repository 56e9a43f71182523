package store

import (
	"cmp"
	"slices"

	"loam/internal/addr"
	"loam/internal/state"
)

// Doubt is an operation whose outcome the state does not show.
//
// That of a create stays on record until a person imports or pushes the object, or Accept is called. An object that comes to its
// address in any other way may be a second one. That of an update or a destroy ends with a refresh, or when its object leaves the state.
type Doubt struct {
	state.Intent
	// Result is the object, where it is known to exist but somebody else wrote a state without it. Such a doubt is a stray.
	Result *state.Object

	// replaces is the fingerprint of the object that was at the address before a create. If that
	// one is put back, it must not pass for the new one.
	replaces string
	// hiddenKeys are the secret keys in its address. Doubts fills them in, so that they go along to another store.
	hiddenKeys []string
}

func strayOf(entry state.Entry) Doubt {
	return Doubt{Intent: state.Intent{Addr: entry.Addr, Operation: state.Create}, Result: entry.Object}
}

type doubtKey struct {
	state.Intent
	result string
}

func (d Doubt) key() doubtKey { return doubtKey{d.Intent, digest(d.Result)} }

func (d Doubt) compare(other Doubt) int {
	if d.Intent == other.Intent {
		return cmp.Compare(digest(d.Result), digest(other.Result))
	}
	return cmp.Or(d.Addr.Compare(other.Addr), cmp.Compare(d.Operation, other.Operation))
}

// isAnsweredBy reports whether an object that a person has put at the address of a create can be the one that it made.
func (d Doubt) isAnsweredBy(object *state.Object) bool {
	if d.Result != nil {
		return idOf(object) == idOf(d.Result)
	}
	return fingerprint(object) != d.replaces
}

// sharesAddressIn reports whether the address of a create holds an object other than the one that it replaces. When that one moves,
// nothing says whether it leaves the block or the block is renamed, so the doubt both follows and stays.
func (d Doubt) sharesAddressIn(s *state.State) bool {
	present := s.Get(d.Addr)
	return d.Operation == state.Create && present != nil && (d.replaces == "" || fingerprint(present) != d.replaces)
}

// isSettledIn reports whether the state leaves nothing to ask, whoever wrote it.
func (d Doubt) isSettledIn(s *state.State) bool {
	if d.Operation != state.Create {
		return s.Get(d.Addr) == nil
	}
	return d.Result != nil && slices.ContainsFunc(s.Of(d.Addr.AbsResource), func(e state.Entry) bool {
		return e.Addr.Key == d.Addr.Key && agree(e.Object, d.Result)
	})
}

// Doubts returns, sorted, the operations in doubt.
func (s *Store) Doubts() []Doubt {
	s.mu.Lock()
	defer s.mu.Unlock()
	doubts := slices.DeleteFunc(s.sortedDoubts(), func(d Doubt) bool { return s.running[d.key()] })
	for i := range doubts {
		doubts[i].hiddenKeys = s.hiddenKeysOf(doubts[i : i+1])
	}
	return doubts
}

// HasDoubts reports whether all of the doubts are on record here.
func (s *Store) HasDoubts(doubts ...Doubt) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !slices.ContainsFunc(doubts, func(d Doubt) bool {
		_, onRecord := s.doubts[d.key()]
		return !onRecord
	})
}

// Accept takes doubts off the record: a person has accepted the risk of a duplicate.
func (s *Store) Accept(doubts []Doubt) error {
	if len(doubts) == 0 {
		return nil
	}
	return s.commit(record{Close: doubts}, true)
}

// Refreshed ends the doubts about updates and destroys of the instances that covered selects.
// Call it once their refreshed state has been saved.
func (s *Store) Refreshed(covered func(addr.Instance) bool) error {
	return s.Accept(slices.DeleteFunc(s.Doubts(), func(d Doubt) bool {
		return d.Operation == state.Create || !s.told[d.key()] || !covered(d.Addr.Instance)
	}))
}

// MayTrack lists what deleting the state would lose track of: its managed objects, and the creates in doubt.
func (s *Store) MayTrack() (addresses []string) {
	for _, entry := range s.State().All() {
		if entry.Addr.Mode == addr.Managed {
			addresses = append(addresses, entry.Addr.String())
		}
	}
	for _, d := range s.Doubts() {
		if d.Operation == state.Create {
			addresses = append(addresses, d.Addr.String()+" (its create is in doubt)")
		}
	}
	return addresses
}
