package diff

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/engine/plan"
	"loam/internal/value"
)

// Values compares two values that no schema describes. A side is cty.NilVal where it is absent.
func Values(before, after cty.Value) *Node {
	return compare(pair{before: before, after: after, shape: dynamic})
}

// Stored describes a value by its own type, as if it were new.
func Stored(v cty.Value) *Node { return compare(pair{after: v}) }

func compare(p pair) *Node { return guarded(p, compareKnown) }

// guarded deals with secrets and unknowns, so that known never meets either at its top.
func guarded(p pair, known func(pair) *Node) *Node {
	switch {
	case isSecret(p.before) || isSecret(p.after):
		return conceal(p, known)
	case isUnknown(p.after) || isUnknown(p.before):
		n := p.node(unknown)
		n.action = plan.Create
		if exists(p.before) && p.before.IsKnown() {
			n.action, n.children = plan.Update, []*Node{known(p.whole(p.before, cty.NilVal))}
		}
		return n
	default:
		return known(p)
	}
}

// conceal keeps of a comparison only whether it found a difference.
func conceal(p pair, known func(pair) *Node) *Node {
	n := &Node{kind: secret, forces: p.replace != nil, wasSensitive: isSensitive(p.before), isSensitive: isSensitive(p.after)}
	both := exists(p.before) && exists(p.after)
	n.action = guarded(p.unmarked(), known).action
	if !both {
		n.wasSensitive = n.isSensitive
	} else if n.wasSensitive != n.isSensitive && !n.Changed() {
		n.action, n.sameValue = plan.Update, true
	}
	return n
}

// kindOf tells how a known, unmarked value is shown. For a JSON string it also returns the content.
func kindOf(v cty.Value, s shape) (kind, cty.Value) {
	switch ty := v.Type(); {
	case ty == cty.String:
		if content, ok := decodeJSON(v.AsString()); ok {
			return encoded, content
		}
		if strings.Contains(v.AsString(), "\n") {
			return text, v
		}
	case ty.IsSetType() && s == declared:
		return set, v
	case ty.IsMapType() && s == declared:
		return mapping, v
	case ty.IsMapType() || ty.IsObjectType():
		return object, v
	case v.CanIterateElements():
		return list, v
	}
	return primitive, v
}

func decodeJSON(s string) (cty.Value, bool) {
	if s == "" || s[0] != '{' && s[0] != '[' || !json.Valid([]byte(s)) {
		return cty.NilVal, false
	}
	var content ctyjson.SimpleJSONValue
	err := content.UnmarshalJSON([]byte(s))
	return content.Value, err == nil && !value.HasOutOfRange(content.Value)
}

func compareKnown(p pair) *Node {
	var was, is kind
	content := p
	if exists(p.before) {
		was, content.before = kindOf(p.before, p.shape)
		is = was
	}
	if exists(p.after) {
		is, content.after = kindOf(p.after, p.shape)
	}
	if exists(p.before) && exists(p.after) && was != is {
		if was > text || is > text || p.before.Type() != p.after.Type() {
			return retype(p)
		}
		is = text
	}
	n := p.node(is)
	if is != primitive && n.action == plan.Update {
		return retype(p) // to or from null
	}
	switch is {
	case primitive:
		n.before, n.after = p.before, p.after
		if exists(p.before) && exists(p.after) && !p.before.RawEquals(p.after) {
			n.action = plan.Update
		}
	case text:
		compareLines(n, p)
	case encoded:
		n.add("", compare(pair{before: content.before, after: content.after, shape: dynamic}))
		if !n.Changed() && !p.before.RawEquals(p.after) {
			n.action = plan.Update // in whitespace alone
		}
	case list:
		compareSequences(n, p)
	case set:
		for _, element := range p.byContent() {
			n.add("", compare(element))
		}
	default:
		for key, member := range p.byKey() {
			if is == object && p.shape == declared {
				member = member.withoutNulls()
			}
			if member.before != cty.NilVal || member.after != cty.NilVal {
				n.add(key, compareMember(member, is == object))
			}
		}
	}
	return n
}

// compareMember takes an attribute's empty string for no value, since many providers do not tell the two apart.
func compareMember(p pair, isAttribute bool) *Node {
	if !isAttribute || p.shape != declared {
		return compare(p)
	}
	isEmpty := func(v cty.Value) bool {
		return exists(v) && !v.IsMarked() && v.IsKnown() && v.Type() == cty.String && v.AsString() == ""
	}
	if isEmpty(p.before) && isUnknown(p.after) {
		p.before = cty.NilVal
	}
	return guarded(p, func(p pair) *Node {
		switch wasEmpty, empty := isEmpty(p.before), isEmpty(p.after); {
		case wasEmpty && !exists(p.after), empty && !exists(p.before), wasEmpty && empty:
			return &Node{before: cty.StringVal(""), after: cty.StringVal("")}
		case wasEmpty:
			p.before = cty.NilVal
		case empty:
			p.after = cty.NilVal
		}
		return compareKnown(p)
	})
}

func retype(p pair) *Node {
	return &Node{kind: retyped, action: plan.Update, forces: p.replace.isHere(), children: []*Node{
		compareKnown(p.whole(p.before, cty.NilVal)), compareKnown(p.whole(cty.NilVal, p.after)),
	}}
}

// compareLines gives n a child for each line, with the line as its key.
func compareLines(n *Node, p pair) {
	lines := func(v cty.Value) []string {
		if !exists(v) {
			return nil
		}
		return strings.Split(strings.TrimSpace(v.AsString()), "\n")
	}
	before, after := lines(p.before), lines(p.after)
	add := func(action plan.Action, lines []string) {
		if before == nil || after == nil {
			action = plan.NoOp // the attribute's own symbol says it all
		}
		for _, line := range lines {
			n.add(line, &Node{action: action})
		}
	}
	if editedInPlace(before, after) {
		for i := range before {
			if before[i] == after[i] {
				add(plan.NoOp, before[i:i+1])
			} else {
				add(plan.Delete, before[i:i+1])
				add(plan.Create, after[i:i+1])
			}
		}
		return
	}
	var next match
	for _, m := range align(before, after) {
		add(plan.Delete, before[next.before:m.before])
		add(plan.Create, after[next.after:m.after])
		add(plan.NoOp, before[m.before:min(m.before+1, len(before))])
		next = match{m.before + 1, m.after + 1}
	}
	if !n.Changed() && !p.before.RawEquals(p.after) {
		n.action = plan.Update
	}
}

// compareSequences pairs elements by position or by content.
func compareSequences(n *Node, p pair) {
	before, after := elements(p.before), elements(p.after)
	var old, updated []string
	if len(before) > 0 && len(after) > 0 {
		old, updated = fingerprints(before), fingerprints(after)
	}
	if old == nil || p.filtered || editedInPlace(old, updated) {
		for _, element := range p.byIndex(before, after) {
			n.add("", compare(element))
		}
		return
	}
	add := func(i int, before, after cty.Value) { n.add("", compare(p.child(strconv.Itoa(i), before, after))) }
	isObject := func(v cty.Value) bool {
		return exists(v) && (v.Type().IsObjectType() || v.Type().IsMapType() && p.shape != declared)
	}
	var i, j int
	for _, m := range align(old, updated) {
		for ; i < m.before; i++ {
			if j < m.after && isObject(before[i]) && isObject(after[j]) {
				add(j, before[i], after[j])
				j++
			} else {
				add(i, before[i], cty.NilVal)
			}
		}
		for ; j < m.after; j++ {
			add(j, cty.NilVal, after[j])
		}
		if i < len(before) {
			add(j, before[i], after[j])
		}
		i, j = i+1, j+1
	}
}
