package engine

import (
	"sync"

	"loam/internal/graph"
	"loam/internal/state"
)

// begin makes the intent durable. If that fails, the operation must not start.
func (a *applier) begin(intent state.Intent, edits ...state.Entry) bool {
	earlier := a.outbox.last()
	err := a.recorder.Begin(intent, edits...)
	earlier.wait() // they went first, so only their events can still be due
	if err != nil {
		edits = nil
	}
	return a.commit(err, edits)
}

// beginDuring is begin, with the operation's last preparations made while the intent is on its way.
func (a *applier) beginDuring(intent state.Intent, prepare func() bool) bool {
	var begun, prepared bool
	var both graph.Group
	both.Go(func() { begun = a.begin(intent) })
	both.Go(func() { prepared = prepare() })
	both.Wait()
	if begun && !prepared {
		a.finish(intent, false)
	}
	return begun && prepared
}

// finish records a result. Where the answer was lost, the intent stays open, and so in doubt.
func (a *applier) finish(intent state.Intent, lost bool, edits ...state.Entry) bool {
	if lost {
		return a.record(edits...)
	}
	return a.commit(a.recorder.Finish(intent, edits...), edits)
}

// poster is nil unless the recorder is remote.
func (a *applier) poster() state.Poster {
	if poster, ok := a.recorder.(state.Poster); ok && poster.IsRemote() {
		return poster
	}
	return nil
}

// post is finish for an operation that has nothing left to do but to announce its end. Where the recorder is remote, the worker
// goes on meanwhile, so that its next intent can share the request. Nothing is announced before it has arrived.
func (a *applier) post(intent state.Intent, edits []state.Entry, announce func()) bool {
	poster := a.poster()
	if poster == nil {
		defer announce()
		return a.finish(intent, false, edits...)
	}
	deliver := poster.Post(intent, edits...)
	a.outbox.send(func() {
		a.commit(deliver(), nil)
		announce()
	})
	return a.commit(nil, edits)
}

// drain waits for every result that was posted.
func (a *applier) drain() {
	if poster := a.poster(); poster != nil {
		poster.Hurry()
	}
	a.outbox.Wait()
}

// catchUp comes before work that no intent announces. It reports whether the results that were posted have arrived.
func (a *applier) catchUp() bool {
	a.outbox.last().wait()
	return !a.unsaved.Load()
}

func (a *applier) record(edits ...state.Entry) bool {
	return a.commit(a.recorder.Record(edits...), edits)
}

// commit keeps the edits in memory even if they could not be written, so that the last save can try again.
func (a *applier) commit(err error, edits []state.Entry) bool {
	if len(edits) > 0 {
		a.mu.Lock()
		for _, edit := range edits {
			a.state.Set(edit.Addr, edit.Object)
		}
		a.mu.Unlock()
	}
	if err != nil {
		a.unsaved.Store(true)
		a.halt()
	}
	return a.report(saveFailed(err))
}

// outbox holds the results that are on their way to the recorder.
type outbox struct {
	graph.Group
	mu     sync.Mutex
	newest receipt
}

// receipt is closed once a result, and each before it, has been dealt with. It is nil for none.
type receipt chan struct{}

func (r receipt) wait() {
	if r != nil {
		<-r
	}
}

func (o *outbox) last() receipt {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.newest
}

func (o *outbox) send(deliver func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before, own := o.newest, make(receipt)
	o.newest = own
	o.Go(func() {
		defer close(own)
		deliver()
		before.wait()
	})
}
