package state

import "loam/internal/addr"

// Operation is a provider call that changes a remote object.
type Operation string

// The operations.
const (
	Create  Operation = "create"
	Update  Operation = "update"
	Destroy Operation = "destroy"
)

// Intent announces an operation. One that never gets a result is in doubt.
type Intent struct {
	Addr      addr.Object
	Operation Operation
}

// Recorder is the write path of an apply. It is safe for concurrent use.
//
// The edits of one call take effect together or not at all. After an error the
// recorder still keeps every later edit as best it can, but Begin keeps failing.
type Recorder interface {
	// Save replaces all that is recorded with a copy of s, keeping the lineage and serial.
	// It writes nothing where nothing differs. No other call is under way meanwhile.
	Save(s *State) error
	// Begin returns once the intent and the edits are durable. If it fails, the
	// edits are not made and the operation must not start.
	Begin(intent Intent, edits ...Entry) error
	// Finish closes the intent with its result. It returns once the record would outlive this process.
	Finish(intent Intent, edits ...Entry) error
	// Record makes edits that no intent announced.
	Record(edits ...Entry) error
}

// Poster is a Recorder for which an operation need not wait until its result has arrived.
// So the result can share a request with the next intent.
type Poster interface {
	// IsRemote reports whether Post is worth its while.
	IsRemote() bool
	// Post is Finish in two steps. It puts the result in line, and no later Begin succeeds unless the
	// result has arrived. The caller then calls deliver without delay, which returns as Finish does.
	Post(intent Intent, edits ...Entry) (deliver func() error)
	// Hurry says that no further intent is about to come, so the results in line need not allow for one.
	Hurry()
}
