package window

import (
	"sync"
	"time"
)

// gate is a readers-writer lock whose one writer can give up waiting. The zero value is open.
type gate struct {
	mu      sync.Mutex
	inside  int
	emptied chan struct{} // closed by the last to leave, while the gate is shut
	opened  chan struct{} // nil unless it is shut
}

func (g *gate) pass(job func()) {
	g.mu.Lock()
	for g.opened != nil {
		opened := g.opened
		g.mu.Unlock()
		<-opened
		g.mu.Lock()
	}
	g.inside++
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.inside--; g.inside == 0 && g.opened != nil {
			close(g.emptied)
		}
	}()
	job()
}

// alone runs work while no job is inside, unless those that are take longer than the limit. One caller at a time may use it.
func (g *gate) alone(limit time.Duration, work func()) bool {
	g.mu.Lock()
	g.opened, g.emptied = make(chan struct{}), make(chan struct{})
	if g.inside == 0 {
		close(g.emptied)
	}
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		close(g.opened)
		g.opened = nil
	}()
	select {
	case <-g.emptied:
		work()
		return true
	case <-time.After(limit):
		return false
	}
}
