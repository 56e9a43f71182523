package diff

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/plan"
	"loam/internal/value"
	"loam/internal/view/jsonview"
)

// pair is two values to compare. A side is cty.NilVal where it is absent, which in a collection differs from null.
type pair struct {
	before, after cty.Value

	replace *paths
	// Where filtered is set, a difference outside relevant does not count.
	filtered bool
	relevant *paths

	shape shape
}

// shape tells how far a value's own type is to be trusted.
type shape uint8

const (
	declared shape = iota // by a schema
	dynamic               // shown as JSON would have it: maps as objects, sets as lists
)

func exists(v cty.Value) bool { return v != cty.NilVal && !v.IsNull() }

func isSecret(v cty.Value) bool { return v != cty.NilVal && v.IsMarked() }

func isSensitive(v cty.Value) bool { return v != cty.NilVal && v.HasMark(value.Sensitive) }

func isUnknown(v cty.Value) bool { return v != cty.NilVal && !v.IsKnown() }

// child pairs two parts of p's values.
func (p pair) child(key string, before, after cty.Value) pair {
	c := pair{before: before, after: after, replace: p.replace.at(key), shape: p.shape}
	if p.filtered && !p.relevant.isHere() {
		c.filtered, c.relevant = true, p.relevant.at(key)
		if c.relevant == nil {
			c.after, c.filtered = before, false
		}
	}
	return c
}

// whole pairs two parts that no path can name.
func (p pair) whole(before, after cty.Value) pair {
	return pair{before: before, after: after, shape: p.shape}
}

// attribute pairs an attribute of two objects. A null attribute is an absent one.
func (p pair) attribute(name string) pair {
	get := func(object cty.Value) cty.Value {
		if !exists(object) || !object.IsKnown() || !object.Type().IsObjectType() || object.Type().AttributeTypes()[name] == cty.NilType {
			return cty.NilVal
		}
		if v := object.GetAttr(name); !v.IsNull() {
			return v
		}
		return cty.NilVal
	}
	return p.child(name, get(p.before), get(p.after))
}

func (p pair) withoutNulls() pair {
	if !exists(p.before) {
		p.before = cty.NilVal
	}
	if !exists(p.after) {
		p.after = cty.NilVal
	}
	return p
}

// unmarked takes off the marks at the top of both sides.
func (p pair) unmarked() pair {
	p.before, _ = p.before.Unmark()
	p.after, _ = p.after.Unmark()
	return p
}

// sensitive marks the sides that are asked for and present.
func (p pair) sensitive(before, after bool) pair {
	if before && p.before != cty.NilVal && !isSensitive(p.before) {
		p.before = p.before.Mark(value.Sensitive)
	}
	if after && p.after != cty.NilVal && !isSensitive(p.after) {
		p.after = p.after.Mark(value.Sensitive)
	}
	return p
}

// hidden conceals the pair. One marked side is enough for that.
func (p pair) hidden() pair {
	if p.before != cty.NilVal {
		p.before = p.before.Mark(value.Hidden)
	} else {
		p.after = p.after.Mark(value.Hidden)
	}
	return p
}

// node starts a node whose action is right unless its parts differ.
func (p pair) node(k kind) *Node {
	n := &Node{kind: k, forces: p.replace.isHere()}
	switch {
	case p.before == cty.NilVal && p.after != cty.NilVal:
		n.action = plan.Create
	case p.before != cty.NilVal && p.after == cty.NilVal:
		n.action = plan.Delete
	case exists(p.before) != exists(p.after):
		n.action = plan.Update
	}
	return n
}

func elements(v cty.Value) []cty.Value {
	if !exists(v) || !v.IsKnown() {
		return nil
	}
	return v.AsValueSlice()
}

// byKey pairs the members of two maps or objects, sorted.
func (p pair) byKey() iter.Seq2[string, pair] {
	members := func(v cty.Value) map[string]cty.Value {
		if !exists(v) || !v.IsKnown() {
			return nil
		}
		return v.AsValueMap()
	}
	before, after := members(p.before), members(p.after)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	return func(yield func(string, pair) bool) {
		for _, key := range slices.Compact(keys) {
			if !yield(key, p.child(key, before[key], after[key])) {
				return
			}
		}
	}
}

// byIndex pairs the elements of two sequences by position.
func (p pair) byIndex(before, after []cty.Value) []pair {
	at := func(all []cty.Value, i int) cty.Value {
		if i < len(all) {
			return all[i]
		}
		return cty.NilVal
	}
	pairs := make([]pair, max(len(before), len(after)))
	for i := range pairs {
		pairs[i] = p.child(strconv.Itoa(i), at(before, i), at(after, i))
	}
	return pairs
}

// byContent pairs the equal elements of two sets: first the old elements, then those that are new.
func (p pair) byContent() []pair {
	before, after := elements(p.before), elements(p.after)
	waiting := map[string]int{}
	if len(before) > 0 {
		for i, print := range fingerprints(after) {
			waiting[print] = i
		}
	}
	var pairs []pair
	for i, print := range fingerprints(before) {
		var partner cty.Value
		if j, found := waiting[print]; found {
			partner, after[j] = after[j], cty.NilVal
		}
		pairs = append(pairs, p.whole(before[i], partner))
	}
	for _, v := range after {
		if v != cty.NilVal {
			pairs = append(pairs, p.whole(cty.NilVal, v))
		}
	}
	return pairs
}

// fingerprints are equal for known values that read the same, whatever their marks.
func fingerprints(values []cty.Value) []string {
	prints := make([]string, len(values))
	for i, v := range values {
		prints[i] = string(jsonview.Value(v))
		if !v.IsWhollyKnown() {
			prints[i] += "?"
		}
	}
	return prints
}
