package encryption

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"loam/internal/host/textfile"
)

const (
	unencrypted     = "unencrypted"
	envelopeVersion = "v0"
	recordVersion   = "loam1" // of a record under an external method: see recordKeys
)

// envelope is an encrypted file. A state's serial and lineage stay readable, for servers that check them.
type envelope struct {
	header
	Metadata metadata `json:"meta"`
	Data     []byte   `json:"encrypted_data"` // from AES-GCM: the nonce, the ciphertext and the tag
	Version  string   `json:"encryption_version"`
}

type header struct {
	Serial  *uint64 `json:"serial,omitzero"`
	Lineage string  `json:"lineage,omitzero"`
}

// Cipher encrypts with its first method, and decrypts with any. It is safe for concurrent use.
// A nil Cipher has only the unencrypted method.
type Cipher struct{ methods []method }

type method struct {
	name string
	keys *keySource // nil for an external method that needs none
	algorithm
	records *method // stands in for an external method where only Loam reads
}

func (m method) isExternal() bool { return m.records != nil }

// algorithm is what a method does with its key.
type algorithm interface {
	encrypt(key, plain []byte) ([]byte, error)
	decrypt(key, data []byte) ([]byte, error)
}

// Or returns a cipher that has the other's methods as fallbacks. Where one of them is nil, it is the other one.
func (c *Cipher) Or(other *Cipher) *Cipher {
	if c == nil || other == nil {
		return cmp.Or(c, other)
	}
	return &Cipher{slices.Concat(c.methods, other.methods)}
}

// Encrypts reports whether the first method is another than "unencrypted".
func (c *Cipher) Encrypts() bool { return c != nil && c.methods[0].name != unencrypted }

// Encrypt returns one line of JSON, or plain itself where the method is "unencrypted".
func (c *Cipher) Encrypt(plain []byte) ([]byte, error) {
	if !c.Encrypts() {
		return plain, nil
	}
	return c.methods[0].envelop(plain, envelopeVersion)
}

// EncryptRecord is Encrypt for what only Loam reads. It is quick, and once it has succeeded it never fails.
func (c *Cipher) EncryptRecord(plain []byte) ([]byte, error) {
	if c.Encrypts() && c.methods[0].isExternal() {
		return c.methods[0].records.envelop(plain, recordVersion)
	}
	return c.Encrypt(plain)
}

// Decrypt also reports whether only a fallback could read the data.
func (c *Cipher) Decrypt(data []byte) (plain []byte, byFallback bool, err error) {
	sealed, err := parseEnvelope(data)
	switch {
	case err != nil:
		return nil, false, err
	case c == nil && sealed == nil:
		return data, false, nil
	case c == nil:
		return nil, false, errors.New("it is encrypted, and neither an encryption block nor " + Variable + " gives a method for it")
	}
	var failures []string
	var unproven []byte
	for i, m := range c.methods {
		if m.name == unencrypted && sealed == nil {
			return data, i > 0, nil
		}
		if m.name != unencrypted && sealed != nil {
			plain, err = m.open(sealed)
			// A program need not notice a wrong key. What is no JSON can only be a plan, and counts if no other method fits.
			if err == nil && m.isExternal() && !isJSON(plain) {
				err = errWrongKey
				if unproven == nil && sealed.Serial == nil {
					unproven = plain
				}
			} else if err == nil {
				return plain, i > 0, nil
			}
			failures = append(failures, fmt.Sprintf("%s: %s", m.name, err))
		}
	}
	switch {
	case unproven != nil:
		return unproven, false, nil
	case sealed == nil:
		return nil, false, errors.New(`it is not encrypted. To migrate it, add method "unencrypted" "migrate" {} ` +
			`to the encryption block, name that in a fallback block, and apply`)
	case len(failures) == 0:
		return nil, false, errors.New("it is encrypted. To migrate it, name the method that encrypted it in a fallback block, and apply")
	}
	return nil, false, fmt.Errorf("%s. If the key or its name has changed, keep the old method in a fallback block",
		strings.Join(failures, "; "))
}

// IsPlan reports whether the data is encrypted, and is not a state.
func IsPlan(data []byte) bool {
	sealed, _ := parseEnvelope(data)
	return sealed != nil && sealed.Serial == nil
}

// parseEnvelope returns nil for data that is not encrypted.
func parseEnvelope(data []byte) (*envelope, error) {
	text, err := textfile.Decode(data)
	if err != nil || !bytes.Contains(text, []byte(`"encrypted_data"`)) {
		return nil, nil
	}
	var sealed envelope
	err = json.Unmarshal(text, &sealed, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	switch {
	case err != nil && (sealed.Metadata != nil || sealed.Version != ""):
		return nil, errors.New("it is encrypted, and truncated or damaged: restore it from a backup")
	case sealed.Version == "":
		return nil, nil
	case sealed.Version != envelopeVersion && sealed.Version != recordVersion:
		return nil, fmt.Errorf("its encryption has version %q, and Loam reads %q and %q: use the tool that wrote it",
			sealed.Version, envelopeVersion, recordVersion)
	}
	return &sealed, nil
}

func headerOf(plain []byte) (h header) {
	if json.Unmarshal(plain, &h) != nil || h.Serial == nil {
		return header{} // only a state has one
	}
	return h
}

func (m method) envelop(plain []byte, version string) ([]byte, error) {
	sealed, err := m.seal(plain, version)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.name, err)
	}
	return json.Marshal(sealed, json.Deterministic(true))
}

func (m method) seal(plain []byte, version string) (*envelope, error) {
	sealed := &envelope{header: headerOf(plain), Metadata: metadata{}, Version: version}
	draw := m.keys.forEncryption
	if _, isSymmetric := m.algorithm.(aesGCM); isSymmetric {
		draw = m.keys.forBoth
	}
	key, err := draw(sealed.Metadata)
	if err == nil {
		sealed.Data, err = m.encrypt(key, plain)
	}
	return sealed, err
}

func (m method) open(sealed *envelope) ([]byte, error) {
	if m.isExternal() && sealed.Version == recordVersion {
		return m.records.open(sealed)
	}
	key, err := m.keys.forDecryption(sealed.Metadata)
	if err != nil {
		return nil, err
	}
	return m.decrypt(key, sealed.Data)
}

func isJSON(text jsontext.Value) bool {
	return text.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
