package flow

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"loam/workers/internal/depot"
	"loam/workers/internal/wire"
)

// Pulse is an activity's standing. Unlike the activity's own context, it does not take a server that is down for a reason to stop.
type Pulse struct {
	Try        int
	Cancelled  context.Context // ends once the run is cancelled
	Superseded context.Context // ends once Temporal no longer counts on this try
	Stop       func()
}

// Beat sends an activity's heartbeats until the pulse is stopped.
func (l Link) Beat(ctx context.Context, run wire.RunID) Pulse {
	info := activity.GetInfo(ctx)
	beating, stop := context.WithCancel(context.Background())
	cancelled, cancel := context.WithCancel(context.Background())
	superseded, supersede := context.WithCancel(context.Background())
	every := min(info.HeartbeatTimeout/4, time.Second)
	look := func() {
		if _, err := run.Cancelled().Read(beating, l.Depot); err == nil {
			cancel()
		}
	}
	go func() {
		for superseded.Err() == nil && Pause(beating, every) {
			within, done := context.WithTimeout(beating, info.HeartbeatTimeout)
			if err := l.Temporal.RecordActivityHeartbeat(within, info.TaskToken); temporal.IsCanceledError(err) {
				cancel()
			} else if errors.Is(missing(err), fs.ErrNotExist) {
				supersede()
			}
			done()
		}
	}()
	go func() { // this reaches a try that Temporal has lost sight of
		for Pause(beating, 2*every) {
			look()
		}
	}()
	return Pulse{int(info.Attempt), cancelled, superseded, func() { stop(); cancel(); supersede() }}
}

// ForTemporal ends the tries at an error that another would meet too. Its text goes into the history, so it may hold no content.
func ForTemporal(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return temporal.NewNonRetryableApplicationError(
			"a worker does not find the run's items; clients and workers must have the same "+depot.PlaceVariable, "", nil)
	} else if errors.Is(err, depot.ErrUnreadable) {
		return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
	}
	return err
}
