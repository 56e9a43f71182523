package encryption

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// recordKeys keeps an external method's programs out of the way of the journal, the history and the rescue file. A run draws
// one key, with which AES-GCM encrypts all of those, and the method encrypts just that key. So a record starts no program, and
// no program can fail between a change and its result.
type recordKeys struct{ external method }

// recordKey is the payload: JSON, as the programs are used to from states.
type recordKey struct {
	Key []byte `json:"loam_record_key"`
}

func recordMethod(external method) *method {
	return &method{name: external.name, keys: &keySource{label: "records", provider: recordKeys{external}}, algorithm: aesGCM{}}
}

// generate precedes the first change of an apply. So it also tries that what the method encrypts can be read again.
func (r recordKeys) generate([]byte) (key, meta []byte, err error) {
	key = random(32)
	payload, _ := json.Marshal(recordKey{key}) // bytes always encode
	sealed, err := r.external.seal(payload, envelopeVersion)
	if err != nil {
		return nil, nil, err
	}
	if meta, err = json.Marshal(sealed, json.Deterministic(true)); err != nil {
		return nil, nil, err
	}
	if again, err := r.recover(nil, meta); err != nil {
		return nil, nil, fmt.Errorf("it cannot decrypt what it has encrypted: %w", err)
	} else if !bytes.Equal(again, key) {
		return nil, nil, errors.New("it decrypts what it has encrypted to something else")
	}
	return key, meta, nil
}

func (r recordKeys) recover(_, meta []byte) ([]byte, error) {
	var sealed envelope
	if json.Unmarshal(meta, &sealed) != nil {
		return nil, errWrongKey
	}
	payload, err := r.external.open(&sealed)
	if err != nil {
		return nil, err
	}
	var opened recordKey
	if json.Unmarshal(payload, &opened) != nil || len(opened.Key) == 0 {
		return nil, errWrongKey
	}
	return opened.Key, nil
}
