package unit

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/state/store"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

func (u *unit) record(m wire.Message) {
	if u.Step != nil && u.Try > 1 { // it is about to settle these itself
		m.Diagnostics = slices.DeleteFunc(m.Diagnostics, func(d *hcl.Diagnostic) bool { return d.Summary == store.ChangesInDoubt })
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.result.Log = append(u.result.Log, m)
}

// showLive lets the conductor see the log while the unit is at work. The result has all of it, so a glimpse may be lost.
func (u *unit) showLive(ctx context.Context) (stop func()) {
	showing, cancel := context.WithCancel(ctx)
	var shower sync.WaitGroup
	shower.Go(func() {
		for shown := 0; flow.Pause(showing, 500*time.Millisecond) && u.Superseded.Err() == nil; {
			u.mu.Lock()
			glimpse := wire.Glimpse{Unit: u.id, Try: u.Try, From: shown, Messages: slices.Clone(u.result.Log[shown:])}
			u.mu.Unlock()
			item := wire.Item[wire.Glimpse](fmt.Sprintf("%s/%s-%04d-%09d", u.id.Run.Live(), u.id.Key(), u.Try, shown))
			if len(glimpse.Messages) > 0 && item.Create(showing, u.Depot, glimpse) == nil {
				shown += len(glimpse.Messages)
			}
		}
	})
	return func() {
		cancel()
		shower.Wait()
	}
}
