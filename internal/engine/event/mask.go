package event

import "loam/internal/addr"

// Masking returns a sink that puts stand-ins for secret keys into events, and hands them on.
func Masking(mask *addr.Mask, next Sink) Sink {
	return func(e Event) {
		if !mask.IsEmpty() {
			e = masked(e, mask)
		}
		next(e)
	}
}

func masked(e Event, mask *addr.Mask) Event {
	switch e := e.(type) {
	case Started:
		return Started{e.masked(mask)}
	case Finished:
		e.Work = e.masked(mask)
		return e
	case Progress:
		e.Work = e.masked(mask)
		return e
	case ProvisionStarted:
		e.Addr = mask.Instance(e.Addr)
		return e
	case ProvisionOutput:
		e.Addr = mask.Instance(e.Addr)
		return e
	case ProvisionFinished:
		e.Addr = mask.Instance(e.Addr)
		return e
	case Forgot:
		return Forgot{mask.Object(e.Addr)}
	case Found:
		found := *e.Found
		found.List = mask.Instance(found.List)
		return Found{&found}
	case PhaseFinished:
		var path []Step
		for _, step := range e.CriticalPath {
			path = append(path, Step{mask.Text(step.Name), step.Elapsed})
		}
		e.CriticalPath = path
		return e
	}
	return e // a Problem's diagnostics are masked where they are described
}

func (w Work) masked(mask *addr.Mask) Work {
	w.Addr, w.ID = mask.Object(w.Addr), mask.Key(addr.StringKey(w.ID)).Name
	if w.Invocation != nil {
		w.Invocation = w.Invocation.Masked(mask)
	}
	return w
}
