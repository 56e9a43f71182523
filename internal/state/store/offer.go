package store

import (
	"bytes"
	"os"
	"slices"

	"loam/internal/state"
)

// offer is a file that holds the state together with strays, since not every object can be imported. It is zero where there is none.
type offer struct {
	path  string
	added int
}

// offerMerged prepares an offer. Any change to the state outdates one, so each run that may write makes it again.
func (s *Store) offerMerged() offer {
	strays := slices.DeleteFunc(s.Doubts(), func(d Doubt) bool { return d.Result == nil })
	if s.options.ReadOnly || len(strays) == 0 {
		return offer{}
	}
	merged, added := s.State(), 0
	present := indexObjects(merged)
	for _, d := range strays {
		stray := state.Entry{Addr: d.Addr, Object: d.Result}
		// Under two addresses, one object would be destroyed as an orphan.
		if merged.Get(d.Addr) == nil && !present.mayHave(stray) {
			merged.Set(d.Addr, d.Result)
			present.add(stray)
			added++
		}
	}
	if added == 0 {
		return offer{}
	}
	merged.Serial++
	s.listHiddenKeys(merged)
	return offer{s.writeOffer(merged), added}
}

// writeOffer returns the path of a file that holds the state, or "". That is an earlier offer's, if it is the same.
func (s *Store) writeOffer(merged *state.State) string {
	const stem = "recovered"
	data, err := s.encode(merged)
	if err != nil {
		return ""
	}
	free := s.freeName("", stem)
	for n := 1; numberedName("", stem, n) != free; n++ {
		if path := numberedName("", stem, n); s.holdsSame(path, data) {
			return path
		}
	}
	if s.writeFile(free, data) != nil {
		return ""
	}
	return free
}

// holdsSame compares plain texts, since no two encryptions are alike. What cannot be read or decrypted differs.
func (s *Store) holdsSame(path string, data []byte) bool {
	earlier, _ := os.ReadFile(s.options.Host.Path(path))
	theirs, byFallback, err := s.options.Encryption.Decrypt(earlier)
	ours, _, _ := s.options.Encryption.Decrypt(data)
	return err == nil && !byFallback && bytes.Equal(theirs, ours)
}
