package engine

import (
	"time"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/eval"
	"loam/internal/engine/event"
	"loam/internal/provider"
	"loam/internal/value"
)

// open opens an ephemeral resource, which stays open until the run ends. With unknown arguments it stays closed.
func (r *run) open(i *instance) (cty.Value, eval.Status) {
	settings, ok := i.config()
	if !ok || !i.report(i.Validate(r.calls, settings)) {
		return cty.NilVal, failure
	}
	if v, ok := r.drawing.stillOpen(i.Addr); ok {
		return i.conclude(v)
	}
	plain, marks := value.Unmark(settings)
	result := i.unknown()
	if plain.IsWhollyKnown() {
		done := r.track(i.work(event.Open), cty.NilVal)
		lease, diags := i.Client.Open(r.calls, i.Addr.Type, plain)
		done(cty.NilVal, diags)
		if !i.report(redact(diags, settings)) {
			return cty.NilVal, failure
		}
		if lease.Deferred == provider.NotDeferred {
			r.hold(i, lease)
			result = marks.With(value.Marks{Sensitive: i.Schema.Block.SensitivePaths(lease.Value)}).Apply(lease.Value)
			r.drawing.leaveOpen(i, result.Mark(value.Ephemeral))
		}
	}
	return i.conclude(result.Mark(value.Ephemeral))
}

// hold renews a lease when it is due, and releases it at the run's end.
func (r *run) hold(i *instance, lease provider.Lease) {
	if !lease.RenewAt.IsZero() {
		r.windows[i.Provider.Provider].Close() // a renewal can neither wait for wide reads nor risk being throttled by them
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for !lease.RenewAt.IsZero() {
			select {
			case <-stop:
				return
			case <-time.After(time.Until(lease.RenewAt)):
			}
			done := r.track(i.work(event.Renew), cty.NilVal)
			renewed, diags := i.Client.Renew(r.calls, i.Addr.Type, lease.Private)
			done(cty.NilVal, diags)
			if !i.report(diags) {
				return
			}
			lease = renewed
		}
	}()
	r.processes.onClose(func() {
		close(stop)
		<-stopped
		done := r.track(i.work(event.Close), cty.NilVal)
		diags := i.Client.Release(r.calls, i.Addr.Type, lease.Private)
		done(cty.NilVal, diags)
		i.report(diags)
	})
}

func (i *instance) work(verb event.Verb) event.Work {
	return event.Work{Addr: i.Addr.Current(), Verb: verb, Provider: i.Provider.Provider}
}
