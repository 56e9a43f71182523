package conductor

import (
	"slices"
	"sync"
	"time"

	"loam/internal/engine/event"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// relay passes on a unit's log, each message once and in order, from its glimpses and then from its result.
type relay struct {
	show func(wire.Message)

	mu         sync.Mutex
	try, shown int
	hasEnded   bool
	open       []event.Work // begun by that try, and not finished
}

func (r *relay) pass(try, from int, messages []wire.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hasEnded || try < r.try {
		return
	}
	if try > r.try {
		r.cutOff()
		r.try, r.shown = try, 0
	}
	for ; from <= r.shown && r.shown < from+len(messages); r.shown++ {
		m := messages[r.shown-from]
		r.track(m.Event)
		r.show(m)
	}
}

func (r *relay) end(try int, log []wire.Message) {
	r.pass(try, 0, log)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasEnded = true
	r.cutOff()
}

func (r *relay) track(e *wire.Event) {
	switch {
	case e == nil:
	case e.Started != nil:
		r.open = append(r.open, e.Started.Work)
	case e.Finished != nil:
		r.open = slices.DeleteFunc(r.open, func(w event.Work) bool { return w.Addr == e.Finished.Addr && w.Verb == e.Finished.Verb })
	}
}

// cutOff ends the work of a try that is lost, or a screen would say for ever that it is still under way.
func (r *relay) cutOff() {
	for _, work := range r.open {
		r.show(wire.Message{Event: &wire.Event{Finished: &event.Finished{Work: work, Failed: true}}})
	}
	r.open = nil
}

// watchLive takes the units' glimpses out of the depot. One that fails only shows later, with its unit's result.
func (c *conductor) watchLive() {
	for flow.Pause(c.life, 500*time.Millisecond) {
		c.mu.Lock()
		isIdle := len(c.calls) == 0
		c.mu.Unlock()
		if isIdle {
			continue
		}
		names, _ := c.Depot.List(c.life, c.run.Live())
		for _, name := range names {
			glimpse, _ := wire.Item[wire.Glimpse](name).Read(c.life, c.Depot)
			c.mu.Lock()
			r := c.calls[glimpse.Unit]
			c.mu.Unlock()
			if _ = c.Depot.Remove(c.life, name); r != nil {
				r.pass(glimpse.Try, glimpse.From, glimpse.Messages)
			}
		}
	}
}
