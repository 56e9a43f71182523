package store

import (
	"sync"
	"time"
)

// pacer repeats the background snapshot, so that it takes a small share of the run however large the state is.
type pacer struct {
	once       sync.Once
	quit, done chan struct{}
}

// start does nothing the second time. Snapshots come often where the journal stays on this machine.
func (p *pacer) start(often bool, snapshot func()) {
	p.once.Do(func() {
		least, restFactor := 2*time.Second, time.Duration(30)
		if often {
			least, restFactor = 500*time.Millisecond, 4
		}
		p.quit, p.done = make(chan struct{}), make(chan struct{})
		go func() {
			defer close(p.done)
			for rest := least; ; {
				select {
				case <-p.quit:
					return
				case <-time.After(rest):
				}
				began := time.Now()
				snapshot()
				rest = max(least, restFactor*time.Since(began))
			}
		}()
	})
}

// stop waits for a snapshot that is under way. No later start has any effect.
func (p *pacer) stop() {
	if p.once.Do(func() {}); p.quit != nil {
		close(p.quit)
		<-p.done
	}
}
