package store

import (
	"testing"

	"loam/internal/state"
)

func object(name, attributes string) state.Entry {
	entry := put(name, "")
	entry.Attrs = state.AttrsFromJSON([]byte(attributes))
	return entry
}

func TestWhichJournalledObjectsAnotherToolsStateLacks(t *testing.T) {
	const mine, theirs = `{"id":"none","v":"<1>"}`, `{"id":"none","v":"2"}`
	for name, test := range map[string]struct {
		operation state.Operation
		ours      string
		written   state.Entry
		missing   bool
	}{
		"the same id elsewhere":      {state.Create, mine, object("b", theirs), true},
		"the same id at its address": {state.Create, mine, object("a", theirs), true},
		"its twin elsewhere":         {state.Create, mine, object("b", mine), true},
		"no id, and made again":      {state.Create, `{"v":1}`, object("a", `{"v":2}`), true},
		"spelled otherwise":          {state.Create, mine, object("a", `{"v": "\u003c1>", "id": "none"}`), false},
		"imported":                   {state.Create, mine, object("a", `{"id":"none","v":null}`), false},
		"updated, and then moved":    {state.Update, mine, object("b", theirs), false},
		"updated, and then dropped":  {state.Update, mine, put("a", "other"), true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			s := p.open()
			p.ok(s.Begin(intent(test.operation, "a")))
			p.ok(s.Finish(intent(test.operation, "a"), object("a", test.ours)))
			crash(s)
			p.writeAsAnotherTool(test.written)
			for range 2 {
				s = p.reopen()
				if missing := len(s.Doubts()) > 0; missing != test.missing {
					t.Errorf("on record: %s", summary(s))
				}
				s.Close()
			}
		})
	}
}

func TestTwoStraysWithOneAddressAndIDStayTwo(t *testing.T) {
	p := newProject(t)
	s := p.open()
	first, second := object("a", `{"id":"none","v":1}`), object("a", `{"id":"none","v":2}`)
	p.ok(s.Replace(state.New(), strayOf(first), strayOf(second)))
	s.Close()
	s = p.reopen()
	p.has(s, "create?anone create?anone")
	p.ok(s.Save(stateOf(first)))
	p.has(s, "a=none create?anone")
}
