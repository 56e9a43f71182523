// Package backend is the contract for places that keep states: bytes, locks and journal segments.
//
// A backend knows nothing of what the bytes mean, beyond what its service must be told. It shares its layout and its
// locks with Terraform and OpenTofu. The suite in backendtest checks the laws that the comments here state.
package backend

import (
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/provider/schema"
)

// DefaultWorkspace is the workspace that every backend has, unless its Naming says otherwise.
const DefaultWorkspace = "default"

// Kind is one type of backend block.
type Kind struct {
	Name   string
	Schema *schema.Block
	// Credentials names the arguments that only prove who calls, and so may be renewed.
	Credentials []string
	// Added names the arguments that the first release lacked. While unset they are not hashed, so its records still hold.
	Added []string
	// New takes a known, unmarked value of the schema's type. Its errors never quote a secret.
	// Variables, relative paths and programs are the host's, never the process's.
	New func(ctx context.Context, h host.Host, config cty.Value) (Backend, error)
	// Locate says where New and Open would find a workspace. It contacts nothing, and needs no credentials.
	// The value may have unknown parts. It fails with ErrPlaceUnknown where those bear on the place.
	Locate func(h host.Host, config cty.Value, workspace string) (Place, error)
	// Naming is nil unless New returns a Service. It takes what New takes, and contacts nothing.
	Naming func(h host.Host, config cty.Value) (Naming, error)
}

// Place names a state, for people and without any secret. Two ways to reach one state give the same place.
type Place string

// ErrPlaceUnknown is Locate's answer where the place takes a value that is not known yet.
var ErrPlaceUnknown = errors.New("its place is not known before planning")

// Backend is a set of workspaces.
type Backend interface {
	// Workspaces lists DefaultWorkspace first, and then, sorted, each other one that has been written.
	// A Service lists those that its Naming has room for, and one of them exists once it has been locked.
	Workspaces(ctx context.Context) ([]string, error)
	// Open returns a new handle and stores nothing: a workspace comes to exist when it is written.
	// Two handles exclude each other by their locks, even within one process.
	Open(ctx context.Context, name string) (Workspace, error)
	// Close frees connections, after every handle has been closed.
	Close() error
}

// Workspace is a handle on one state, its lock and its journal.
//
// It is safe for concurrent use: the journal is appended to while a Write is under way. A call that
// failed may still have taken effect, and repeating it with the same arguments is harmless.
//
// Fencing: a handle can lose its lock, to ForceUnlock or because it was thought dead. From then on
// Write, Delete, Append and Remove fail with ErrFenced. An Append succeeds only if whoever takes the lock
// next will see its bytes, so where the store cannot do both at once, it checks the lock as well.
// A handle that never locked (-lock=false) writes unfenced. On a Service its Write fails with ErrNotLocked.
type Workspace interface {
	// Read returns the stored state, or nothing where there is none.
	Read(ctx context.Context) ([]byte, error)
	// Write replaces the state, durably and atomically: a reader sees the old bytes or the new.
	// Where the store has conditional writes, it fails with ErrChanged if the state is no longer
	// what this handle last read or wrote. A handle that has done neither writes unconditionally.
	Write(ctx context.Context, data []byte) error
	// Delete removes the journal, the shelf and then the state, of a workspace other than the default. The lock
	// holds until they are gone, and Unlock then succeeds even where the lock went with the state.
	Delete(ctx context.Context) error

	// CanLock reports whether locking is configured.
	CanLock() bool
	// Lock tries once, and fails with a *LockedError if the lock is held. It takes over a lock whose
	// holder is a Loam that is known to be dead, and never another tool's. The lock, and any
	// heartbeat, outlives ctx. Where locking is not configured, Lock does nothing.
	Lock(ctx context.Context, info LockInfo) error
	// Unlock releases this handle's lock, and never one that somebody else has taken since:
	// then it returns ErrFenced. A release whose reply was lost counts. Without a lock it does nothing.
	Unlock(ctx context.Context) error
	// ForceUnlock releases anybody's lock that has the ID. Given another ID it fails with a
	// *LockedError, and where there is no lock with ErrNotLocked. Where locks die with their
	// holder it may instead refuse, and say so.
	ForceUnlock(ctx context.Context, id string) error

	Journal
	// Shelf holds the history, and the copy that takes back an edit.
	Shelf() Shelf

	// String tells a person where the state is, without any secret: s3://bucket/key.
	String() string
	// Close frees the handle. It does not wait for the network to release a lock: call Unlock first.
	Close() error
}

// Journal keeps append-only segments beside a state, where other tools do not take them for
// states or workspaces. A segment's name is at most 64 of the characters 0-9, a-z and "-".
//
// Where there is no room for a journal, Append fails with ErrNoJournal, and Segments either does
// too or returns nothing.
type Journal interface {
	// IsRemote reports whether each append is a request over a network, and so worth sharing.
	IsRemote() bool
	// Segments returns every segment, sorted by name. Each holds its appends in order, up to the
	// first that is missing. The last may be cut short, unless it succeeded.
	Segments(ctx context.Context) ([]Segment, error)
	// Append adds data at offset, which is the segment's length so far: zero creates it. It returns
	// once the bytes would outlive this process. Appends to one segment do not overlap in time,
	// and an offset is only ever repeated with the same data.
	Append(ctx context.Context, segment string, offset int64, data []byte) error
	// Sync returns once the segment's finished appends would outlive this machine. It has nothing
	// to do where they went over a network.
	Sync(ctx context.Context, segment string) error
	// Remove deletes a segment, if there is one. If it cannot do so atomically, the bytes at
	// offset zero go first, and what is left is listed with no data.
	Remove(ctx context.Context, segment string) error
}

// NoJournal is the Journal of a backend that has no room.
type NoJournal struct{}

// IsRemote implements Journal.
func (NoJournal) IsRemote() bool { return false }

// Segments implements Journal.
func (NoJournal) Segments(context.Context) ([]Segment, error) { return nil, ErrNoJournal }

// Append implements Journal.
func (NoJournal) Append(context.Context, string, int64, []byte) error { return ErrNoJournal }

// Sync implements Journal.
func (NoJournal) Sync(context.Context, string) error { return nil }

// Remove implements Journal.
func (NoJournal) Remove(context.Context, string) error { return nil }

// Segment is one part of a journal.
type Segment struct {
	Name string
	Data []byte
}

// BackedUp is a Workspace that keeps a copy of the state as it was before the last command that changed it.
type BackedUp interface {
	// Backup returns the copy's path, or "" where there is none or it is empty.
	Backup() string
}

// The errors that callers tell apart, with errors.Is. Repeating the call cures none of them.
var (
	ErrFenced    = errors.New("this run no longer holds the state lock")
	ErrChanged   = errors.New("something else has written the state since this run read it")
	ErrNotLocked = errors.New("the state is not locked")
	ErrNoJournal = errors.New("the backend has no room for a journal")
)
