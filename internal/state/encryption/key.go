package encryption

import (
	"fmt"
	"sync"
)

// metadata holds, by key provider, the JSON from which it can get a key again.
type metadata map[string][]byte

// keyProvider makes keys. Chained is the key of the provider before it, if there is one.
type keyProvider interface {
	generate(chained []byte) (key, meta []byte, err error)
	recover(chained, meta []byte) (key []byte, err error)
}

// keySource asks its provider once for each key, since that is slow by design or over a network.
type keySource struct {
	label    string // its key in the metadata
	provider keyProvider
	chain    *keySource // may be nil

	mu    sync.Mutex
	own   []byte            // the metadata of this run's key
	known map[string][]byte // keys by metadata
}

// forEncryption returns this run's key, and adds to the metadata what is needed to get it again.
func (s *keySource) forEncryption(to metadata) (key []byte, err error) {
	var chained []byte
	if s.chain != nil {
		chained, err = s.chain.forEncryption(to)
		if err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.own == nil {
		key, meta, err := s.provider.generate(chained)
		if err != nil {
			return nil, err
		}
		s.own, s.known[string(meta)] = meta, key
	}
	to[s.label] = s.own
	return s.known[string(s.own)], nil
}

func (s *keySource) forDecryption(from metadata) (key []byte, err error) {
	meta := from[s.label]
	if meta == nil {
		return nil, fmt.Errorf("the data was not encrypted with a key provider named %s", s.label)
	}
	var chained []byte
	if s.chain != nil {
		chained, err = s.chain.forDecryption(from)
		if err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known[string(meta)] == nil {
		key, err = s.provider.recover(chained, meta)
		if err != nil {
			return nil, err
		}
		s.known[string(meta)] = key
	}
	return s.known[string(meta)], nil
}
