package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"loam/internal/addr"
	"loam/internal/state"
)

// A segment is a sequence of lines: a CRC-32C in hexadecimal, a space, and one record as JSON,
// encrypted if the state is. Its first record is a header.

const (
	plainVersion   = 1
	journalVersion = 2 // adds HiddenKeys
)

// record is one step. Its edits take effect, and then its doubts open and close.
type record struct {
	Version    int           `json:"loam_journal,omitzero"` // in a header
	Lineage    string        `json:"lineage,omitzero"`      // in a header
	HiddenKeys []string      `json:"hidden_keys,omitempty"` // in a header
	Snapshot   *snapshotName `json:"snapshot,omitzero"`     // holds the state as it was at this segment's header
	Edits      []state.Entry `json:"edits,omitempty"`
	Open       []Doubt       `json:"open,omitempty"`
	Close      []Doubt       `json:"close,omitempty"`
}

// created returns the addresses of the creates that the record gives a result.
func (r record) created() (addresses []addr.Object) {
	for _, d := range r.Close {
		hasResult := slices.ContainsFunc(r.Edits, func(e state.Entry) bool {
			return e.Addr == d.Addr && e.Object != nil
		})
		// A create-first replacement that fails puts its old object back, from where it had set it aside.
		putsBack := slices.ContainsFunc(r.Edits, func(e state.Entry) bool { return e.Addr.Deposed != "" })
		if d.Operation == state.Create && hasResult && !putsBack {
			addresses = append(addresses, d.Addr)
		}
	}
	return addresses
}

// snapshotName identifies stored bytes. The hash decides; the rest is for a person who reads the journal.
type snapshotName struct {
	Lineage string `json:"lineage"`
	Serial  uint64 `json:"serial"`
	SHA256  string `json:"sha256"`
}

func nameOf(s *state.State, stored []byte) *snapshotName {
	return &snapshotName{s.Lineage, s.Serial, hashOf(stored)}
}

func hashOf(stored []byte) string {
	sum := sha256.Sum256(stored)
	return hex.EncodeToString(sum[:])
}

type doubtJSON struct {
	Operation state.Operation `json:"operation"`
	At        state.Entry     `json:"at"`
	Replaces  string          `json:"replaces,omitzero"`
}

func checksum(payload []byte) []byte {
	return fmt.Appendf(nil, "%08x", crc32.Checksum(payload, crc32.MakeTable(crc32.Castagnoli)))
}

// marshal joins the parts by hand, since the library would check each entry's JSON again at every level.
func (r record) marshal() ([]byte, error) {
	out, err := json.Marshal(record{Version: r.Version, Lineage: r.Lineage, HiddenKeys: r.HiddenKeys, Snapshot: r.Snapshot})
	out = bytes.TrimSuffix(out, []byte("}"))
	list := func(name string, length int, element func(i int)) {
		if length == 0 {
			return
		} else if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(out, `"`+name+`":[`...)
		for i := range length {
			element(i)
			out = append(out, ',')
		}
		out[len(out)-1] = ']'
	}
	entry := func(e state.Entry) {
		encoded, failure := state.EncodeEntry(e)
		out, err = append(out, encoded...), cmp.Or(err, failure)
	}
	doubt := func(d Doubt) {
		out = append(out, `{"operation":"`+d.Operation+`","at":`...)
		entry(state.Entry{Addr: d.Addr, Object: d.Result})
		if d.replaces != "" {
			out, _ = jsontext.AppendQuote(append(out, `,"replaces":`...), d.replaces)
		}
		out = append(out, '}')
	}
	list("edits", len(r.Edits), func(i int) { entry(r.Edits[i]) })
	list("open", len(r.Open), func(i int) { doubt(r.Open[i]) })
	list("close", len(r.Close), func(i int) { doubt(r.Close[i]) })
	return append(out, '}'), err
}

func encodeRecord(r record, cipher Cipher) ([]byte, error) {
	payload, err := r.marshal()
	if err == nil {
		payload, err = cipher.EncryptRecord(payload)
	}
	return fmt.Appendf(nil, "%s %s\n", checksum(payload), payload), err
}

// decodeSegment ignores a torn last line. It skips and counts other lines whose checksum is wrong:
// each record stands alone, so the later ones are still true.
func decodeSegment(data []byte, cipher Cipher) (records []record, damaged int, err error) {
	decoder := state.NewDecoder()
	decoding := json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFunc(func(data []byte, to *state.Entry) (err error) {
			*to, err = decoder.Entry(data)
			return err
		}),
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, to *Doubt) error {
			var d doubtJSON
			err := json.UnmarshalDecode(in, &d)
			*to = Doubt{Intent: state.Intent{Addr: d.At.Addr, Operation: d.Operation}, Result: d.At.Object, replaces: d.Replaces}
			if err == nil && to.Addr.Name == "" {
				return errors.New("no address")
			}
			return err
		}),
	))
	for line := range bytes.Lines(data) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		sum, payload, _ := bytes.Cut(line, []byte(" "))
		if !whole {
			break
		}
		if !bytes.Equal(sum, checksum(payload)) {
			damaged++
			continue
		}
		payload, _, err = cipher.Decrypt(payload)
		if err != nil {
			return nil, 0, err
		}
		var r struct {
			record
			Encryption string `json:"encryption_version"`
		}
		err = json.Unmarshal(payload, &r, decoding)
		switch {
		case r.Version > journalVersion:
			return nil, 0, fmt.Errorf("it has format version %d, and this Loam reads up to %d: use the Loam that wrote it",
				r.Version, journalVersion)
		case r.Encryption != "":
			return nil, 0, state.ErrEncrypted
		case err != nil:
			return nil, 0, fmt.Errorf("record %d is not one that Loam writes", len(records)+damaged+1)
		}
		records = append(records, r.record)
	}
	return records, damaged, nil
}
