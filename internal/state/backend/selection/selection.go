// Package selection decides which backend a folder uses: from its backend block, init's overrides,
// and the record that init leaves in the data folder, which Terraform and OpenTofu read too.
package selection

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/value"
	"loam/internal/version"
)

// Selection is a kind of backend with all of its settings. It may hold secrets.
type Selection struct {
	Type   string          `json:"type"`
	Config json.RawMessage `json:"config"`
	// Hash is that of the block alone, so an edit is told from an override.
	Hash uint64 `json:"hash"`
	// ByLoam says that Hash comes from Loam's schema. Another tool's may have more arguments, and so another hash.
	ByLoam bool `json:"by_loam,omitempty"`
	// Sensitive names the arguments that were given a sensitive value. It bears only on what messages show.
	Sensitive []string `json:"loam_sensitive,omitempty"`
}

// record is the file in the data folder.
type record struct {
	Version     int        `json:"version"`
	ToolVersion string     `json:"terraform_version"`
	Backend     *Selection `json:"backend,omitempty"`
}

const recordVersion = 3

// Read returns what the record at path holds, or nil where there is no record or it names no backend.
func Read(h host.Host, path string) (*Selection, error) {
	data, err := os.ReadFile(h.Path(path))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, h.AsGiven(path, err)
	}
	var r record
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if r.Version > recordVersion {
		return nil, fmt.Errorf("%s has version %d, and Loam reads up to %d", path, r.Version, recordVersion)
	}
	if r.Backend == nil || r.Backend.Type == "" {
		return nil, nil
	}
	return r.Backend, nil
}

// Record returns the content of a record. A nil selection records that no backend is in use.
func (s *Selection) Record() ([]byte, error) {
	return json.MarshalIndent(record{recordVersion, version.Loam, s}, "", "  ")
}

// Value returns the settings as the kind's schema types them.
func (s *Selection) Value(kind backend.Kind) (cty.Value, error) {
	set, err := json.Marshal(withTypedTags(settings(s.Config)))
	if err != nil {
		return cty.NilVal, err
	}
	v, err := ctyjson.Unmarshal(set, kind.Schema.Type())
	if err != nil {
		return cty.NilVal, fmt.Errorf("the recorded settings of the %q backend do not fit it: %s", s.Type, value.ErrorText(err))
	}
	return v, nil
}

// Same reports whether both name the same place in the same way. Either may be nil.
func (s *Selection) Same(other *Selection) bool { return s.SameExcept(other, nil) }

// SameExcept is Same, but for the named arguments.
func (s *Selection) SameExcept(other *Selection, names []string) bool {
	if s == nil || other == nil {
		return s == other
	}
	ours, theirs := withBareTags(settings(s.Config)), withBareTags(settings(other.Config))
	for _, name := range names {
		delete(ours, name)
		delete(theirs, name)
	}
	return s.Type == other.Type && reflect.DeepEqual(ours, theirs)
}

// CameFrom reports whether s, which init recorded, still stands for the block, which has no overrides.
func (s *Selection) CameFrom(block *Selection) bool {
	if s == nil || block == nil || s.Type != block.Type {
		return s == block
	}
	if s.Hash == block.Hash || s.Same(block) {
		return true
	}
	merged := settings(s.Config)
	maps.Copy(merged, settings(block.Config))
	return !s.ByLoam && reflect.DeepEqual(merged, settings(s.Config))
}

// settings decodes a configuration without its unset arguments, which differ between tools and releases.
func settings(config json.RawMessage) map[string]any {
	var all map[string]any
	decoder := json.NewDecoder(bytes.NewReader(config))
	decoder.UseNumber()
	if decoder.Decode(&all) != nil || all == nil {
		return map[string]any{}
	}
	dropUnset(all)
	return all
}

func dropUnset(node any) {
	switch node := node.(type) {
	case map[string]any:
		for name, child := range node {
			if list, isList := child.([]any); child == nil || isList && len(list) == 0 {
				delete(node, name)
			}
			dropUnset(child)
		}
	case []any:
		for _, child := range node {
			dropUnset(child)
		}
	}
}
