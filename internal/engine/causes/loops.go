package causes

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// round is an element of a collection that a loop or a dynamic block goes through. Both values have the collection's marks.
type round struct{ key, value cty.Value }

func (f *frame) roundsOf(collection hcl.Expression) []round {
	elements, marks := f.evaluate(collection).value.Unmark()
	if !hasElements(elements) {
		return nil
	}
	rounds := make([]round, 0, elements.LengthInt())
	for key, inner := range elements.Elements() {
		rounds = append(rounds, round{key.WithMarks(marks), inner.WithMarks(marks)})
	}
	return rounds
}

// readersOf tells what a round's key and value are made from.
func (f *frame) readersOf(collection hcl.Expression, r round) (ofKey, ofValue func(part) inputs) {
	if f.value(collection).Type().IsSetType() {
		ofValue = func(part) inputs { return f.trace(collection, nil).asVague() }
		return ofValue, ofValue
	}
	s, _ := stepOf(r.key)
	return func(part) inputs { return f.trace(collection, part{s, {kind: presence}}).asAside() },
		func(p part) inputs { return f.trace(collection, p.under(s)) }
}

// inRound makes a frame anew each time, since a large loop has too many to keep.
func (f *frame) inRound(e *hclsyntax.ForExpr, r round) *frame {
	ofKey, ofValue := f.readersOf(e.CollExpr, r)
	return f.with(map[string]cty.Value{e.KeyVar: r.key, e.ValVar: r.value}, readers{e.KeyVar: ofKey, e.ValVar: ofValue})
}

// unrolled tells which rounds of a for expression made which elements.
type unrolled struct {
	kept   []round // those whose condition holds
	byKey  map[string][]round
	untold bool // a key or a condition is unknown or secret, so any round may have made any element
}

func (f *frame) unroll(e *hclsyntax.ForExpr) *unrolled {
	all := &unrolled{byKey: map[string][]round{}}
	for _, r := range f.roundsOf(e.CollExpr) {
		inner, key, holds, isTold := f.inRound(e, r), at(len(all.kept)), step{}, true
		if e.CondExpr != nil {
			holds, isTold = inner.choice(e.CondExpr)
		}
		if holds.key == "false" {
			continue
		} else if isTold && e.KeyExpr != nil {
			key, isTold = inner.choice(e.KeyExpr)
		}
		all.kept, all.byKey[key.key], all.untold = append(all.kept, r), append(all.byKey[key.key], r), all.untold || !isTold
	}
	return all
}

// deciders traces a round's key and condition.
func (f *frame) deciders(e *hclsyntax.ForExpr) inputs {
	var all inputs
	for _, decides := range []hclsyntax.Expression{e.KeyExpr, e.CondExpr} {
		if decides != nil {
			all.add(f.selector(decides)...)
		}
	}
	return all
}

func (f *frame) loop(e *hclsyntax.ForExpr, p part) inputs {
	first, rest := p.split()
	if first.kind >= keys {
		all := union(f.trace(e.CollExpr, part{{kind: keys}}), f.literal(e).asAside())
		for _, r := range f.roundsOf(e.CollExpr) {
			all.add(f.inRound(e, r).deciders(e)...)
		}
		return all
	}
	rounds := remember(&f.rounds, e, func() *unrolled { return f.unroll(e) })
	chosen, all := rounds.byKey[first.key], inputs(nil)
	switch {
	case first.kind == every:
		chosen, all = rounds.kept, f.trace(e, part{{kind: keys}}).asAside()
	case rounds.untold:
		return f.trace(e, rest.under(step{kind: every})).asVague()
	case len(chosen) == 0 || e.Group || e.KeyExpr == nil && (e.CondExpr != nil || !isSequence(f.value(e.CollExpr))):
		all = f.extent(e) // other rounds may have made this element before
	}
	for _, r := range chosen {
		inner := f.inRound(e, r)
		if e.Group || rounds.untold {
			all.add(inner.trace(e.ValExpr, nil).asVague()...)
		} else {
			all.add(inner.trace(e.ValExpr, rest)...)
		}
		all.add(inner.deciders(e)...)
		if first.isKey() { // the round may be new
			all.add(inner.bound[e.KeyVar](nil).asAside()...)
		}
	}
	return all
}
