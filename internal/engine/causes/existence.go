package causes

import (
	"cmp"

	"loam/internal/addr"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// ofExistence traces the count, for_each or enabled that adds or drops an instance: its own, and those of the modules around it.
func (t *tracer) ofExistence(node *config.Node, c *plan.Change) []plan.Cause {
	var causes []plan.Cause
	in, module := t.Evaluator.Graph.Root, addr.ModuleInstance{}
	for _, call := range c.Addr.Module.Calls() {
		b, child := t.blockOf(in.CallOf(call.Name), module), module.Child(call.Name, call.Key)
		if b == nil {
			return causes
		}
		if !b.Has(call.Key) || c.Action == plan.Create && !t.wasOccupied(addr.AbsResource{Module: child}) {
			causes = append(causes, t.ofRepetition(b, call.Key, b.Node.String()+".")...)
		}
		in, module = b.Node.Child, child
	}
	if b := t.blockOf(node, module); b != nil && b.Has(c.Addr.Key) == (c.Action == plan.Create) {
		causes = append(causes, t.ofRepetition(b, c.Addr.Key, "")...)
	}
	if c.Action == plan.Create && !t.wasOccupied(c.Addr.AbsResource) { // the block itself may be new
		for i := range causes {
			causes[i].Certainty = plan.Candidate
		}
		if len(causes) > 0 {
			causes = append(causes, plan.Cause{Kind: plan.CauseEdit, Place: node.Range, Certainty: plan.Candidate})
		}
	}
	return causes
}

func (t *tracer) ofRepetition(b *eval.Block, key addr.Key, prefix string) []plan.Cause {
	s, _ := stepOf(key.Value())
	fits := map[eval.Repeat]addr.KeyKind{eval.Count: addr.KeyInt, eval.ForEach: addr.KeyString, eval.Enabled: addr.KeyNone}
	if b.Repeat == eval.Once || fits[b.Repeat] != key.Kind {
		return nil
	}
	read, place := t.repetition(b, part{s, {kind: presence}}), b.Repetition().Range()
	found := finding{own: b.Node.String(), line: plan.LineOf(place), inputs: read}
	found.replay = func() effect {
		switch past := t.past.Block(b.Node, b.Module); {
		case past == nil || !past.Known():
			return undecided
		case past.Has(key) == b.Has(key):
			return none
		}
		return explains
	}
	return found.causes(plan.Cause{Attribute: prefix + string(b.Repeat), Place: place})
}

func (t *tracer) wasOccupied(place addr.AbsResource) bool {
	if t.occupied == nil {
		t.occupied = map[addr.AbsResource]bool{}
		for _, c := range t.changes.All() {
			if cmp.Or(t.EarlierChanges[c.Addr], c).Before.IsNull() {
				continue
			}
			t.occupied[c.Addr.AbsResource] = true
			for module := c.Addr.Module; !module.IsRoot(); module = module.Parent() {
				t.occupied[addr.AbsResource{Module: module}] = true
			}
		}
	}
	return t.occupied[place]
}
