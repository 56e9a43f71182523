package store

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"loam/internal/state"
	"loam/internal/value"
)

// attributesOf returns the attributes that are not null, each as canonical JSON.
func attributesOf(object *state.Object) map[string]jsontext.Value {
	attributes := map[string]jsontext.Value{}
	if object.Attrs == nil {
		for name, text := range object.Flatmap {
			attributes[name], _ = jsontext.AppendQuote(nil, text) // mends invalid UTF-8
		}
		return attributes
	}
	encoded, _ := object.Attrs.JSON() // a failure is reported when the object is stored
	_ = json.Unmarshal(encoded, &attributes, jsontext.AllowInvalidUTF8(true))
	for name, v := range attributes {
		_ = v.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)) // it has just been parsed
		attributes[name] = v
		if v.Kind() == 'n' {
			delete(attributes, name)
		}
	}
	return attributes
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

// fingerprint is the id, or a digest of an object that has none. It is "" for no object.
// Two objects can share one: every random_password has the id "none".
func fingerprint(object *state.Object) string {
	if id := idOf(object); id != "" || object == nil || object.Attrs == nil {
		return id
	}
	return digest(object)
}

// digest is a hash of the attributes, or "" for no object.
func digest(object *state.Object) string {
	if object == nil {
		return ""
	} else if object.Attrs == nil {
		return idOf(object)
	}
	encoded, _ := object.Attrs.JSON() // a failure is reported when the object is stored
	encoded, _ = jsontext.AppendFormat(nil, encoded)
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// agree reports whether two records can be of one object: they have one id, and differ in no attribute that both have.
// An import leaves null what only a configuration knows.
func agree(a, b *state.Object) bool {
	if idOf(a) != idOf(b) {
		return false
	}
	others := attributesOf(b)
	for name, v := range attributesOf(a) {
		if other, has := others[name]; has && !bytes.Equal(v, other) {
			return false
		}
	}
	return true
}

// typeAndID is equal for all records of one object, and may be for other objects too.
type typeAndID struct{ typeName, id string }

func typeAndIDOf(entry state.Entry) typeAndID { return typeAndID{entry.Addr.Type, idOf(entry.Object)} }

// objectIndex finds a state's objects wherever they are.
type objectIndex map[typeAndID][]*state.Object

func indexObjects(s *state.State) objectIndex {
	index := objectIndex{}
	for _, entry := range s.All() {
		index.add(entry)
	}
	return index
}

func (index objectIndex) add(entry state.Entry) {
	key := typeAndIDOf(entry)
	index[key] = append(index[key], entry.Object)
}

// mayHave reports whether the entry's object could be among them.
func (index objectIndex) mayHave(entry state.Entry) bool {
	return slices.ContainsFunc(index[typeAndIDOf(entry)], func(other *state.Object) bool { return agree(entry.Object, other) })
}
