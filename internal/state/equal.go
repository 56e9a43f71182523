package state

import (
	"bytes"
	stdjson "encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"loam/internal/addr"
	"loam/internal/value"
)

// Equal reports whether both states have the same content, whatever their lineage, serial and version.
func Equal(a, b *State) bool {
	same := objectComparer{}
	return maps.EqualFunc(a.resources, b.resources, func(a, b map[slot]*Object) bool {
		return maps.EqualFunc(a, b, same.objects)
	}) && sameHead(a, b)
}

// Same reports whether two objects have the same content. Either may be nil.
func Same(a, b *Object) bool { return a == b || a != nil && b != nil && objectComparer{}.objects(a, b) }

func sameHead(a, b *State) bool {
	encode := func(s *State) []byte {
		head, err := encodeHead(s)
		if err != nil {
			return nil
		}
		encoded, _ := json.Marshal(head, jsonOptions) // what cannot be encoded equals nothing
		return encoded
	}
	encoded := encode(a)
	return encoded != nil && bytes.Equal(encoded, encode(b))
}

// objectComparer remembers which lists of dependencies are equal, since objects share them.
type objectComparer map[[2]listIdentity]bool

func (c objectComparer) objects(a, b *Object) bool {
	return a == b || a.Provider == b.Provider && a.Tainted == b.Tainted &&
		a.CreateBeforeDestroy == b.CreateBeforeDestroy && a.HasDestroyProvisioner == b.HasDestroyProvisioner &&
		a.SkipDestroy == b.SkipDestroy && a.Protected == b.Protected &&
		a.SchemaVersion == b.SchemaVersion && a.IdentityVersion == b.IdentityVersion &&
		bytes.Equal(a.Private, b.Private) && maps.Equal(a.Flatmap, b.Flatmap) &&
		sameAttrs(a.Attrs, b.Attrs) && sameAttrs(a.Identity, b.Identity) &&
		value.SamePaths(a.Marks.Sensitive, b.Marks.Sensitive) && value.SamePaths(a.Marks.Hidden, b.Marks.Hidden) &&
		c.dependencies(a.Dependencies, b.Dependencies) &&
		maps.EqualFunc(a.Unknown, b.Unknown, func(a, b stdjson.RawMessage) bool { return sameJSON(a, b) })
}

func (c objectComparer) dependencies(a, b []addr.ConfigResource) bool {
	if len(a) == 0 || len(b) == 0 {
		return len(a) == len(b)
	}
	pair := [2]listIdentity{{&a[0], len(a)}, {&b[0], len(b)}}
	if !c[pair] {
		c[pair] = slices.Equal(a, b)
	}
	return c[pair]
}

func sameAttrs(a, b *Attrs) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	x, errX := a.JSON()
	y, errY := b.JSON()
	return errX == nil && errY == nil && sameJSON(x, y)
}

// sameJSON ignores white space and the choice of escapes.
func sameJSON(a, b []byte) bool {
	x, errX := jsontext.AppendFormat(nil, a, jsonOptions)
	y, errY := jsontext.AppendFormat(nil, b, jsonOptions)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
