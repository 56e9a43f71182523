package timing

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"loam/internal/addr"
	"loam/internal/engine/event"
)

// usage is how one provider was kept at work.
type usage struct {
	operations, running, widest int
	since                       time.Time
	waited                      time.Duration // while any operation was under way

	wide, repeated int
	paused         time.Duration
}

func (r *Report) usageOf(p addr.Provider) *usage {
	if r.providers == nil {
		r.providers = map[addr.Provider]*usage{}
	}
	if r.providers[p] == nil {
		r.providers[p] = &usage{}
	}
	return r.providers[p]
}

func (u *usage) start() {
	if u.running == 0 {
		u.since = time.Now()
	}
	u.operations++
	u.running++
	u.widest = max(u.widest, u.running)
}

func (u *usage) finish() {
	if u.running--; u.running == 0 {
		u.waited += time.Since(u.since)
	}
}

func (u *usage) add(sweep event.Swept) {
	u.wide, u.repeated, u.paused = u.wide+sweep.Reads, u.repeated+sweep.Reads-sweep.Counted, u.paused+sweep.Paused
}

// waits gives a line to each provider, the slowest first.
func (r *Report) waits() (steps []event.Step) {
	for _, p := range slices.SortedFunc(maps.Keys(r.providers), addr.Provider.Compare) {
		u := r.providers[p]
		name := fmt.Sprintf("%s: operations %d, width %d", p.Short(), u.operations, u.widest)
		if u.wide > 0 {
			name += fmt.Sprintf("; wide reads %d, made again %d, drained in %.3fs", u.wide, u.repeated, u.paused.Seconds())
		}
		steps = append(steps, event.Step{Name: name, Elapsed: u.waited})
	}
	slices.SortStableFunc(steps, slowerFirst)
	return steps
}
