package store

import (
	"sync"
	"time"
)

// pace is how long a pacer rests: at least least, and factor times as long as the work took.
type pace struct {
	least  time.Duration
	factor int
}

// snapshotPace gives snapshots a small share of the run, however large the state is.
func snapshotPace(journalIsLocal bool) pace {
	if journalIsLocal {
		return pace{500 * time.Millisecond, 4}
	}
	return pace{2 * time.Second, 30}
}

// pacer repeats some work in the background.
type pacer struct {
	once       sync.Once
	quit, done chan struct{}
}

// start does nothing the second time.
func (p *pacer) start(pace pace, work func()) {
	p.once.Do(func() {
		p.quit, p.done = make(chan struct{}), make(chan struct{})
		go func() {
			defer close(p.done)
			for rest := pace.least; ; {
				select {
				case <-p.quit:
					return
				case <-time.After(rest):
				}
				began := time.Now()
				work()
				rest = max(pace.least, time.Duration(pace.factor)*time.Since(began))
			}
		}()
	})
}

// stop waits for work that is under way. No later start has any effect.
func (p *pacer) stop() {
	p.once.Do(func() {})
	if p.quit != nil {
		close(p.quit)
		<-p.done
	}
}
