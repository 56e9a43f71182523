package project

import (
	"context"
	"encoding/json"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/state"
)

// ReadState returns the selected state without locking it, or nil where none is stored.
func (p *Project) ReadState(ctx context.Context) (*state.State, diag.List) {
	stored, diags := p.openState(ctx, toRead, p.StateFiles)
	if p.fails(diags) || !stored.Exists() {
		return nil, diags
	}
	return stored.State(), nil
}

// Instances returns one object of each instance that is selected. Each selector must hold something.
// Without one it takes all. An id narrows them to the objects that have it.
func (p *Project) Instances(ctx context.Context, selectors []addr.Selector, id string) ([]state.Entry, diag.List) {
	stored, diags := p.existingState(ctx, toRead, p.StateFiles)
	if p.fails(diags) {
		return nil, diags
	}
	current := stored.State()
	if diags := unmatched(current, selectors); p.fails(diags) {
		return nil, diags
	}
	entries := slices.DeleteFunc(current.All(), func(e state.Entry) bool {
		return len(selectors) > 0 && !slices.ContainsFunc(selectors, func(s addr.Selector) bool { return s.Contains(e.Addr.Instance) })
	})
	entries = slices.CompactFunc(entries, func(a, b state.Entry) bool { return a.Addr.Instance == b.Addr.Instance })
	return slices.DeleteFunc(entries, func(e state.Entry) bool { return id != "" && objectID(e.Object) != id }), nil
}

// ExhibitInstance is ExhibitState for the selected state, which must hold the instance.
func (p *Project) ExhibitInstance(ctx context.Context, at addr.Instance) (Exhibit, diag.List) {
	stored, diags := p.existingState(ctx, toRead, p.StateFiles)
	if p.fails(diags) {
		return Exhibit{}, diags
	}
	current := stored.State()
	if current.Get(at.Current()) == nil {
		return Exhibit{}, noSuchInstance(current, at.Target())
	}
	return p.ExhibitState(ctx, current)
}

func objectID(object *state.Object) string {
	if object.Attrs == nil {
		return object.Flatmap["id"]
	}
	var attributes map[string]json.RawMessage
	var id string
	encoded, err := object.Attrs.JSON()
	if err != nil || json.Unmarshal(encoded, &attributes) != nil || json.Unmarshal(attributes["id"], &id) != nil {
		return ""
	}
	return id
}

// naming is an address or a selector.
type naming interface {
	Contains(addr.Instance) bool
	String() string
}

// unmatched has an error for each target that holds nothing.
func unmatched[T naming](current *state.State, targets []T) (diags diag.List) {
	all := current.All()
	for _, target := range targets {
		if !slices.ContainsFunc(all, func(e state.Entry) bool { return target.Contains(e.Addr.Instance) }) {
			diags = append(diags, noSuchInstance(current, target)...)
		}
	}
	return diags
}

func noSuchInstance(current *state.State, target naming) diag.List {
	var known []string
	for _, entry := range current.All() {
		known = append(known, entry.Addr.Instance.String())
	}
	return diag.Errorf("No such resource instance", "The state has nothing at %s.%s To see what it has, run \"loam state list\".",
		target, diag.Suggest(target.String(), known))
}
