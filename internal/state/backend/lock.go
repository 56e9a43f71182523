package backend

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/user"
	"time"
)

// LockInfo says who holds a lock. Its JSON is what Terraform and OpenTofu write and read.
type LockInfo struct {
	ID        string
	Operation string // "OperationTypeApply"
	Info      string
	Who       string // user@host
	Version   string
	Created   time.Time
	Path      string // filled in by the backend
}

// NewLockInfo describes this process, under a new ID.
func NewLockInfo(operation, version string) LockInfo {
	host, _ := os.Hostname() // both names are only shown, so either may be missing
	name := ""
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return LockInfo{ID: NewID(), Operation: operation, Who: name + "@" + host, Version: version, Created: time.Now().UTC()}
}

// NewID returns a random identifier in the form of a UUID, as locks and lineages have.
func NewID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // documented never to fail
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (i LockInfo) String() string {
	return fmt.Sprintf("Lock Info:\n  ID:        %s\n  Path:      %s\n  Operation: %s\n"+
		"  Who:       %s\n  Version:   %s\n  Created:   %s\n  Info:      %s",
		i.ID, i.Path, i.Operation, i.Who, i.Version, i.Created, i.Info)
}

// LockedError says that somebody else holds the lock.
type LockedError struct {
	Holder LockInfo // zero where the backend cannot tell
}

func (e *LockedError) Error() string {
	if e.Holder.ID == "" {
		return "the state is locked by another process"
	}
	return "the state is locked by another process\n" + e.Holder.String()
}
