package store

import (
	"context"
	"errors"
	"testing"

	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
)

// contested lets a rival try for the lock just before the deletion.
type contested struct {
	backend.Workspace
	rival    backend.Workspace
	rivalErr error
}

func (c *contested) Delete(ctx context.Context) error {
	c.rivalErr = c.rival.Lock(ctx, backend.NewLockInfo("rival", ""))
	return c.Workspace.Delete(ctx)
}

func TestDeleteHoldsTheLock(t *testing.T) {
	b, w := &local.Backend{WorkspaceDir: t.TempDir()}, &contested{}
	w.Workspace, _ = b.Open(t.Context(), "a")
	w.rival, _ = b.Open(t.Context(), "a")
	s, diags := Open(t.Context(), w, Options{Lock: true, DataDir: t.TempDir()})
	if diags != nil {
		t.Fatal(diags)
	}
	diags = append(s.Delete(), s.Close()...)
	if diags != nil {
		t.Fatal(diags)
	}
	if _, held := errors.AsType[*backend.LockedError](w.rivalErr); !held {
		t.Errorf("the rival got %v", w.rivalErr)
	}
	if names, err := b.Workspaces(t.Context()); err != nil || len(names) != 1 {
		t.Errorf("the workspaces are %q, %v", names, err)
	}
}
