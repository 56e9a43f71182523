package history

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"loam/internal/state/store"
)

// A log is one item, with a line for each record, oldest first. Each line is encrypted by itself, so that damage costs only that one.
// Each write encrypts them all anew. So they follow the state to a new key, and reading them takes one derivation, not one for each.

const formatVersion = 1

// The bounds of a log. Records without changes have one of their own, so that a scheduled apply does not push out the others.
const (
	mostRecords = 200
	mostIdle    = 20
	logBytes    = 1 << 20
	recordBytes = 128 << 10
)

var (
	lenient    = jsontext.AllowInvalidUTF8(true)
	errDamaged = errors.New("it is damaged")
)

type storedRecord struct {
	Version int `json:"loam_history"`
	Record
}

// line is a record, or the bytes that could not be read as one.
type line struct {
	Record
	raw     []byte
	problem error
}

type log []line

func decodeLog(data []byte, cipher store.Cipher) (lines log) {
	for raw := range bytes.Lines(data) {
		raw = bytes.TrimSpace(raw)
		if len(raw) == 0 {
			continue
		}
		var stored storedRecord
		plain, _, err := cipher.Decrypt(raw)
		if err == nil {
			err = decode(plain, &stored, &stored.Version)
		} else if decode(raw, &stored, &stored.Version) == nil {
			raw = nil // a plain record is not kept beside an encrypted state
		}
		if err != nil {
			lines = append(lines, line{raw: raw, problem: err})
		} else {
			lines = append(lines, line{Record: stored.Record})
		}
	}
	return lines
}

// decode's errors quote nothing.
func decode[T storedRecord | Undo](data []byte, to *T, version *int) error {
	err := json.Unmarshal(data, to)
	switch {
	case *version > formatVersion:
		return fmt.Errorf("it has format version %d, and this Loam reads up to %d: use the Loam that wrote it", *version, formatVersion)
	case err != nil || *version < 1:
		return errDamaged
	}
	return nil
}

// with returns a log that has the records too. One that it has already is replaced.
func (l log) with(records []Record) log {
	l = slices.Clone(l)
	for _, r := range records {
		if at := slices.IndexFunc(l, func(old line) bool { return old.ID == r.ID }); at >= 0 {
			l[at] = line{Record: r}
		} else {
			l = append(l, line{Record: r})
		}
	}
	return l
}

// encode leaves out the oldest lines that are beyond the bounds. It hides the keys in old records too, which may not have known of them.
func (l log) encode(cipher store.Cipher, hiddenKeys []string) ([]byte, error) {
	var kept [][]byte
	size, idle, hider := 0, 0, hider(hiddenKeys)
	for _, line := range slices.Backward(l) {
		if line.problem == nil {
			if len(line.Changes) == 0 && line.Outcome == Succeeded {
				if idle++; idle > mostIdle {
					continue
				}
			}
			if len(hiddenKeys) > 0 {
				hide(hider, line.Changes)
			}
			var err error
			if line.raw, err = seal(cipher, storedRecord{formatVersion, line.Record}); err != nil {
				return nil, err
			}
		}
		if size += len(line.raw) + 1; size > logBytes || len(kept) == mostRecords {
			break
		} else if line.raw != nil {
			kept = append(kept, line.raw)
		}
	}
	slices.Reverse(kept)
	return append(bytes.Join(kept, []byte("\n")), '\n'), nil
}

func seal[T storedRecord | Undo](cipher store.Cipher, stored T) ([]byte, error) {
	plain, err := json.Marshal(stored, lenient)
	if err != nil {
		return nil, err
	}
	return cipher.EncryptRecord(plain)
}
