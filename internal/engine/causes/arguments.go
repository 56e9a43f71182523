package causes

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

// changed is an object whose arguments are to be explained.
type changed struct {
	*frame
	history
	change *plan.Change
	block  *eval.Block
	body   *schema.Decoder

	configured, replayed func() cty.Value // the body's value as planned, and with the stored objects
}

// ofArguments explains each part of an object that changes. What the provider does by itself is a cause only where nothing else is.
func (t *tracer) ofArguments(b *eval.Block, c *plan.Change) []plan.Cause {
	o := changed{frame: t.instanceFrame(b, c.Addr.Key), history: t.historyOf(c), change: c, block: b, body: t.bodyOf(b.Node)}
	o.configured = sync.OnceValue(func() cty.Value { return o.decode(b) })
	o.replayed = sync.OnceValue(func() cty.Value { return o.decode(t.past.Block(b.Node, b.Module)) })
	var major, minor []plan.Cause
	isForced := c.Action == plan.Create || c.Action.IsReplace() && c.Reason != plan.ReplaceCannotUpdate
	for _, p := range o.parts() {
		causes, isMinor := o.ofPart(p)
		for _, cause := range causes {
			cause.Incidental = c.Action.Creates() && !o.forces(p)
			if len(p) > 1 {
				cause.Parts = []plan.Part{p.inAttribute()}
			}
			if !isMinor {
				major = append(major, cause)
			} else if !cause.Incidental {
				minor = append(minor, cause)
			}
		}
	}
	for _, p := range o.remarked {
		if _, isWritten := o.body.Written(p[0].key); isWritten && same(p.of(o.refreshed), p.of(o.planned)) {
			major = append(major, o.ofSensitivity(p)...)
		}
	}
	isExplained := isForced || c.Action == plan.Read || slices.ContainsFunc(major, func(cause plan.Cause) bool { return !cause.Incidental })
	isKnown := isExplained || slices.ContainsFunc(minor, func(cause plan.Cause) bool { return cause.Kind != plan.CauseProvider })
	for _, cause := range minor {
		if isExplained {
			cause.Certainty = plan.Candidate
		}
		if !isKnown || cause.Kind != plan.CauseProvider {
			major = append(major, cause)
		}
	}
	return tidy(major)
}

func (o changed) decode(b *eval.Block) cty.Value {
	if b == nil || !b.Has(o.change.Addr.Key) {
		return cty.DynamicVal
	}
	decoder := remember(&o.decoders, b.Node, func() *schema.Decoder {
		return o.Schema(b.Node).Block.Prepare(b.Node.Resource.Body, o.Evaluator.Rewrite)
	})
	v, _ := decoder.Value(b.Context(o.change.Addr.Key, cty.NilVal)) // what fails is unknown
	return plain(v)
}

// before is the object as it is, or as it was where it has vanished.
func (o changed) before() cty.Value {
	if o.refreshed.IsNull() {
		return o.stored
	}
	return o.refreshed
}

// parts lists what changes, by attribute.
func (o changed) parts() []part {
	var parts []part
	for _, name := range slices.Sorted(maps.Keys(o.planned.Type().AttributeTypes())) {
		attribute := part{{computed, name}}
		found := differences(attribute.of(o.before()), attribute.of(o.planned), attribute)
		if o.change.Action == plan.Read {
			found = differences(nothing(), attribute.of(o.configured()), attribute)
			found = slices.DeleteFunc(found, func(p part) bool { return p.of(o.configured()).IsWhollyKnown() })
		} else if found == nil && o.forces(attribute) {
			found = []part{attribute} // write-only
		}
		parts = append(parts, found...)
	}
	return parts
}

// forces reports whether the part is in, or holds, one that forces a replacement.
func (o changed) forces(p part) bool {
	isIgnored := func(ignored hcl.Traversal) bool {
		return len(ignored) <= len(p) && p.overlaps(partAt(value.PathOf(ignored)))
	}
	return slices.ContainsFunc(o.change.ReplacePaths, func(path cty.Path) bool { return p.overlaps(partAt(path)) }) &&
		!slices.ContainsFunc(o.block.Node.Resource.IgnoreChanges, isIgnored)
}

// wasElsewhere reports whether what a refresh has found under a key was stored under that key in another attribute.
// So a provider shifts a tag from tags_all to tags once it is no default, and nothing has happened outside.
func (o changed) wasElsewhere(p part) bool {
	if len(p) != 2 || p[1].index() >= 0 || p.isIn(o.stored) || !p.isIn(o.refreshed) {
		return false
	}
	for name := range o.stored.Type().AttributeTypes() {
		if v, found := (part{{computed, name}, p[1]}).at(o.stored); found && same(v, p.of(o.refreshed)) {
			return true
		}
	}
	return false
}

// ofPart explains one part. It is minor where the provider may have changed it in passing.
func (o changed) ofPart(p part) (causes []plan.Cause, isMinor bool) {
	name, header := p[0].key, o.block.Node.Range
	cause := plan.Cause{Attribute: name, Place: placeOf(o.body, name, header)}
	as := func(kind plan.CauseKind, certainty plan.Certainty) []plan.Cause {
		return []plan.Cause{{Kind: kind, Attribute: name, Place: cause.Place, Certainty: certainty}}
	}
	stored, refreshed, planned, configured := p.of(o.stored), p.of(o.before()), p.of(o.planned), p.of(o.configured())
	_, isWritten := o.body.Written(name)
	attribute := o.Schema(o.block.Node).Block.Attributes[name]
	isMinor = planned.IsWhollyKnown() && value.Agrees(planned, refreshed) && p.isIn(o.planned) && p.isIn(o.before())
	hasDrifted := !same(stored, refreshed)
	switch {
	case attribute != nil && attribute.ReadOnly(), same(refreshed, planned) && p.isIn(o.planned) && p.isIn(o.before()),
		configured.IsWhollyKnown() && !planned.IsWhollyKnown() && value.Agrees(planned, refreshed):
		return as(plan.CauseProvider, plan.Certain), true
	case hasDrifted && same(stored, planned) && o.wasElsewhere(p):
		return as(plan.CauseProvider, plan.Certain), true
	case hasDrifted && same(stored, planned):
		return as(plan.CauseDrift, plan.Certain), isMinor
	case hasDrifted && !value.Agrees(stored, refreshed):
		causes = as(plan.CauseDrift, plan.Certain)
		if configured.IsWhollyKnown() && value.Agrees(planned, stored) {
			return causes, false
		}
	}
	found := finding{own: o.name, line: plan.LineOf(cause.Place), isUnknown: !configured.IsWhollyKnown()}
	found.inputs = o.inBody(o.body, header, p)
	found.replay = func() effect {
		result := effectOf(p.of(o.replayed()), stored, configured)
		if slices.ContainsFunc(o.remarked, p.overlaps) { // a replay has no marks to compare
			return min(result, contributes)
		}
		return result
	}
	found.isNew = func(text string) bool { return holds(configured, text) && !holds(stored, text) }
	found.isDoubtful = o.change.Moved() || o.change.Importing != nil
	if configured.IsNull() && !planned.IsNull() {
		isComputed := attribute == nil || attribute.Computed
		if !isWritten {
			return append(causes, as(plan.CauseDefault, plan.OnlySource)...), isMinor || isComputed
		}
		found.inputs = union(found.inputs.asAside(), inputs{{identity: identity{kind: plan.CauseDefault}}})
	}
	if !isWritten {
		unset := as(plan.CauseEdit, plan.Certain)
		if unset[0].Origin.SetBy = plan.Unset; found.isDoubtful || o.change.Action.Creates() && !o.forces(p) {
			unset[0].Certainty = plan.Candidate
		}
		return append(causes, unset...), isMinor
	}
	if o.change.Action == plan.Read {
		found.replay = func() effect { return explains }
		isKnown := func(in input) bool { return in.hasChanged() && in.kind != plan.CauseUnknown }
		found.inputs = slices.DeleteFunc(slices.Clone(found.inputs), isKnown)
	}
	return append(causes, found.causes(cause)...), isMinor
}

// ofSensitivity explains a part that keeps its value. Any input may have brought the mark, or taken it away.
func (o changed) ofSensitivity(p part) []plan.Cause {
	cause := plan.Cause{Attribute: p[0].key, Place: placeOf(o.body, p[0].key, o.block.Node.Range), Incidental: o.change.Action.Creates()}
	found := finding{own: o.name, line: plan.LineOf(cause.Place), isDoubtful: true, replay: func() effect { return undecided }}
	found.inputs = o.inBody(o.body, o.block.Node.Range, p[:1]).asVague()
	return found.causes(cause)
}

// effectOf judges what a part would be, had no object changed.
func effectOf(replayed, stored, configured cty.Value) effect {
	switch {
	case !replayed.IsWhollyKnown():
		return undecided
	case same(replayed, configured):
		return none
	case value.Agrees(replayed, stored):
		return explains
	}
	return contributes
}

// holds reports whether the text is in any string of the value.
func holds(v cty.Value, text string) bool {
	for _, inner := range cty.DeepValues(v) {
		if inner.Type() == cty.String && inner.IsKnown() && !inner.IsNull() && strings.Contains(inner.AsString(), text) {
			return true
		}
	}
	return false
}
