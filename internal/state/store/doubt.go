package store

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"loam/internal/addr"
	"loam/internal/state"
	"loam/internal/value"
)

// Doubt is an operation whose outcome the state does not show.
//
// That of a create stays on record until the object is imported or Accept is called. That of an
// update or a destroy ends with a refresh.
type Doubt struct {
	state.Intent
	// Result is the object, where it is known to exist but another tool wrote a state without it.
	Result *state.Object

	// replaces is the fingerprint of the object that was at the address before a create. If that
	// one is put back, it must not pass for an import.
	replaces string
}

type doubtKey struct {
	state.Intent
	result string
}

func (d Doubt) key() doubtKey { return doubtKey{d.Intent, fingerprint(d.Result)} }

func (d Doubt) compare(other Doubt) int {
	if d.Intent == other.Intent {
		return cmp.Compare(fingerprint(d.Result), fingerprint(other.Result))
	}
	return cmp.Or(d.Addr.Compare(other.Addr), cmp.Compare(d.Operation, other.Operation))
}

// Blocks reports whether creating the instance could make a duplicate.
func (d Doubt) Blocks(at addr.Instance) bool {
	return d.Operation == state.Create && d.Addr.Instance == at
}

// Doubts returns, sorted, the operations in doubt.
func (s *Store) Doubts() []Doubt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(s.sortedDoubts(), func(d Doubt) bool { return s.running[d.key()] })
}

// Accept takes doubts off the record: a person has accepted the risk of a duplicate.
func (s *Store) Accept(doubts []Doubt) error {
	if len(doubts) == 0 {
		return nil
	}
	return s.commit(record{Close: doubts}, true)
}

// Refreshed ends the doubts about updates and destroys of the instances that covered selects,
// or of all if it is nil. Call it once their refreshed state has been saved.
func (s *Store) Refreshed(covered func(addr.Instance) bool) error {
	return s.Accept(slices.DeleteFunc(s.Doubts(), func(d Doubt) bool {
		return d.Operation == state.Create || !s.told[d.key()] || covered != nil && !covered(d.Addr.Instance)
	}))
}

// idOf returns the object's id attribute, or "".
func idOf(object *state.Object) string {
	if object == nil {
		return ""
	}
	if object.Attrs == nil {
		return object.Flatmap["id"]
	}
	var attributes struct {
		ID string `json:"id"`
	}
	if encoded, err := object.Attrs.JSON(); err == nil {
		_ = json.Unmarshal(encoded, &attributes) // an id that is no string counts as none
	}
	return attributes.ID
}

// shownID is idOf, unless that is a secret.
func shownID(object *state.Object) string {
	for _, path := range slices.Concat(object.Marks.Sensitive, object.Marks.Hidden) {
		if len(path) == 0 || value.PathString(path) == "id" {
			return ""
		}
	}
	return idOf(object)
}

// fingerprint tells one remote object from another as well as a state can. It is "" for none.
func fingerprint(object *state.Object) string {
	if id := idOf(object); id != "" || object == nil || object.Attrs == nil {
		return id
	}
	encoded, _ := object.Attrs.JSON() // a failure is reported when the object is stored
	encoded, _ = jsontext.AppendFormat(nil, encoded)
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
