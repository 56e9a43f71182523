package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/store"
)

// access is why a command opens a state. Its text goes into the lock, for whoever finds that held.
type access string

const (
	toRead    access = "" // takes no lock, and writes nothing
	toPlan    access = "OperationTypePlan"
	toApply   access = "OperationTypeApply"
	toRefresh access = "OperationTypeRefresh"
	toEdit    access = "state-edit"
)

// openState opens the selected workspace of the selected backend.
func (s *session) openState(ctx context.Context, use access) (*store.Store, diag.List) {
	name, diags := s.checkedWorkspace()
	if diags.HasErrors() {
		return nil, diags
	}
	b, diags := s.currentBackend(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	stored, more := s.openWorkspace(ctx, b, name, use)
	return stored, append(diags, more...)
}

// openWorkspace opens a state until the command ends. What was recovered, or is in doubt, is shown at once.
func (s *session) openWorkspace(ctx context.Context, b backend.Backend, name string, use access) (*store.Store, diag.List) {
	ciphers, diags := s.encryption(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	workspace, err := b.Open(ctx, name)
	if err != nil {
		return nil, diag.FromError("Failed to open the state", err)
	}
	s.onClose(func() diag.List {
		return diag.AsWarnings(diag.FromError("Failed to close the state", workspace.Close()))
	})
	stored, diags := store.Open(ctx, workspace, store.Options{
		Lock: s.lock && use != toRead, LockTimeout: s.lockTimeout, Operation: string(use),
		Waiting:  func() { s.view().Line("Acquiring state lock. This may take a few moments...") },
		ReadOnly: use == toRead || use == toPlan && !s.lock,
		Host:     s.host, DataDir: s.dataDir(), Encryption: ciphers.State,
	})
	if diags.HasErrors() {
		return nil, diags
	}
	s.onClose(stored.Close)
	s.mask.Hide(stored.State().HiddenKeys...)
	s.report(diags)
	return stored, nil
}

// readState returns the selected state without locking it. Where none is stored, it is empty.
func (s *session) readState(ctx context.Context) (*state.State, diag.List) {
	stored, diags := s.openState(ctx, toRead)
	if diags.HasErrors() {
		return nil, diags
	}
	return stored.State(), diags
}

// existingState is openState for a command that makes no sense without one.
func (s *session) existingState(ctx context.Context, use access) (*store.Store, diag.List) {
	stored, diags := s.openState(ctx, use)
	if !diags.HasErrors() && !stored.Exists() {
		return nil, diag.Errorf("No state file was found!", "This command needs a state. Run it in a folder that has been applied, or name a file with -state.")
	}
	return stored, diags
}

// readStateFile reads a state that the user names; "-" is standard input.
func (s *session) readStateFile(ctx context.Context, path string) (*state.State, diag.List) {
	data, err := s.readFile(path)
	if err != nil {
		return nil, diag.FromError("Failed to read the state file", err)
	}
	return s.decodeState(ctx, path, data)
}

func (s *session) decodeState(ctx context.Context, path string, data []byte) (*state.State, diag.List) {
	decoded, err := state.Decode(data)
	if errors.Is(err, state.ErrEncrypted) {
		ciphers, diags := s.encryption(ctx)
		if diags.HasErrors() {
			return nil, diags
		}
		if data, _, err = ciphers.State.Decrypt(data); err == nil {
			decoded, err = state.Decode(data)
		}
	}
	if err != nil {
		return nil, diag.Errorf("Failed to read the state file", "%s cannot be read as a state: %s.", path, err)
	}
	return decoded, nil
}

func (s *session) readFile(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(s.stdin)
	}
	return os.ReadFile(path)
}

// saveState stores the state and unlocks it, and only then prints the message.
func (s *session) saveState(stored *store.Store, next *state.State, message string) diag.List {
	diags := append(diag.FromError("Failed to save the state", stored.Save(next)), stored.Close()...)
	if !diags.HasErrors() && message != "" {
		s.view().Line(message)
	}
	return diags
}

// replaceState stores the state under its own lineage, and unlocks it.
func (s *session) replaceState(stored *store.Store, next *state.State) diag.List {
	return append(diag.FromError("Failed to save the state", stored.Replace(next)), stored.Close()...)
}
