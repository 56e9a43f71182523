package encryption

import (
	"bytes"
	"crypto/rand"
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

// keySource asks its provider once for each key, since that is slow by design or over a network. A failure is kept too,
// or each record of a history would wait for it anew. A nil source gives no key.
type keySource struct {
	label    string // its key in the metadata
	provider keyProvider
	chain    *keySource // may be nil
	// A program may have one key for each direction, and may need no metadata.
	isProgram bool

	mu    sync.Mutex
	own   *answer  // this run's key
	known []answer // the keys for decryption
}

type answer struct {
	key, meta []byte
	err       error
}

// forEncryption returns this run's key, and adds to the metadata what is needed to get it again.
func (s *keySource) forEncryption(to metadata) ([]byte, error) {
	if s == nil {
		return nil, nil
	}
	chained, err := s.chain.forBoth(to)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.own == nil {
		key, meta, err := s.provider.generate(chained)
		s.own = &answer{key, meta, err}
		if err == nil && !s.isProgram {
			s.known = append(s.known, *s.own)
		}
	}
	to[s.label] = s.own.meta
	return s.own.key, s.own.err
}

// forBoth is forEncryption for a key that must also decrypt. A program that would not give it again leaves data that nobody can read.
func (s *keySource) forBoth(to metadata) ([]byte, error) {
	key, err := s.forEncryption(to)
	if err != nil || s == nil || !s.isProgram {
		return key, err
	}
	again, err := s.forDecryption(to)
	if err == nil && !bytes.Equal(again, key) {
		err = fmt.Errorf("for the metadata of its encryption_key, %s gave another decryption_key", s.label)
	}
	if err != nil {
		return nil, fmt.Errorf("what is encrypted with a new key could not be read again: %w", err)
	}
	return key, nil
}

func (s *keySource) forDecryption(from metadata) ([]byte, error) {
	if s == nil {
		return nil, nil
	}
	meta := from[s.label]
	if meta == nil && !s.isProgram {
		return nil, notEncryptedWith(s.label)
	}
	chained, err := s.chain.forDecryption(from)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.known {
		if string(known.meta) == string(meta) {
			return known.key, known.err
		}
	}
	key, err := s.provider.recover(chained, meta)
	if err != nil && meta == nil {
		err = fmt.Errorf("%w, and %w", notEncryptedWith(s.label), err)
	}
	s.known = append(s.known, answer{key, meta, err})
	return key, err
}

func notEncryptedWith(label string) error {
	return fmt.Errorf("the data was not encrypted with a key provider named %s", label)
}

func random(length int) []byte {
	drawn := make([]byte, length)
	_, _ = rand.Read(drawn) // documented never to fail
	return drawn
}
