package project

import (
	"context"

	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/state/encryption"
	"loam/internal/state/history"
	"loam/internal/state/store"
)

// access is why a command opens a state. Its text goes into the lock, for whoever finds that held.
type access string

const (
	toRead     access = "" // takes no lock, and writes nothing
	toPlan     access = "OperationTypePlan"
	toApply    access = "OperationTypeApply"
	toRefresh  access = "OperationTypeRefresh"
	toEdit     access = "state-edit"
	toTransfer access = "state-move"
)

// openState opens the selected workspace of the selected backend.
func (p *Project) openState(ctx context.Context, use access, files StateFiles) (*store.Store, diag.List) {
	if p.workspace.problem != nil {
		return nil, p.workspace.problem
	}
	b, diags := p.currentBackend(ctx, files)
	if p.fails(diags) {
		return nil, diags
	}
	if diags := p.admit(ctx, b, use); diags != nil {
		return nil, diags
	}
	return p.openWorkspace(ctx, b, p.workspace.name, use)
}

// existingState is openState for a command that makes no sense without one.
func (p *Project) existingState(ctx context.Context, use access, files StateFiles) (*store.Store, diag.List) {
	stored, diags := p.openState(ctx, use, files)
	if diags == nil && !stored.Exists() {
		return nil, diag.Errorf("No state file was found!",
			"This command needs a state. Run it in a folder that has been applied, or name a file with -state.")
	}
	return stored, diags
}

// openWorkspace is openSealed with the selected workspace's key, for its own state or for a file that stands in for that.
func (p *Project) openWorkspace(ctx context.Context, b backend.Backend, name string, use access) (*store.Store, diag.List) {
	ciphers, diags := p.ciphers(ctx)
	if p.fails(diags) {
		return nil, diags
	}
	return p.openSealed(ctx, b, name, use, ciphers.State)
}

// openSealed opens a state until the project is closed. What was recovered, or is in doubt, is shown at once.
func (p *Project) openSealed(
	ctx context.Context, b backend.Backend, name string, use access, cipher *encryption.Cipher,
) (*store.Store, diag.List) {
	workspace, err := b.Open(ctx, name)
	if err != nil {
		return nil, diag.FromError("Failed to open the state", err)
	}
	p.onClose(func() diag.List {
		return diag.AsWarnings(diag.FromError("Failed to close the state", workspace.Close()))
	})
	if diags := p.checkRoaming(workspace); diags != nil {
		return nil, diags
	}
	unlocked := p.Unlocked
	if unlocked && isService(b) && use != toRead && use != toPlan {
		p.warn("The state is locked despite -lock=false", "The service takes a state only from whoever holds the workspace's lock.")
		unlocked = false
	}
	stored, diags := store.Open(ctx, workspace, store.Options{
		Lock: !unlocked && use != toRead, LockTimeout: p.LockTimeout, Operation: string(use),
		Waiting:  func() { p.Console.Line("Acquiring state lock. This may take a few moments...") },
		ReadOnly: use == toRead || use == toPlan && p.Unlocked, ByHand: use == toEdit,
		Host: p.Host, DataDir: p.dataDir, Encryption: cipher, JournalMustTravel: p.Roams,
	})
	if diags.HasErrors() {
		return nil, diags
	}
	p.books[stored] = history.Open(workspace, cipher, p.Host, p.dataDir)
	p.onClose(func() diag.List { // once the lock is free
		defer delete(p.books, stored)
		return p.books[stored].Wait()
	})
	p.onClose(stored.Close)
	p.Mask.Hide(stored.HiddenKeys()...)
	if use != toTransfer {
		diags = append(diags, stored.UnfinishedMove()...)
	}
	p.Console.Diagnostics(diags)
	return stored, nil
}

// closeSaved unlocks a state after a write, and reports on both.
func closeSaved(stored *store.Store, saveErr error) diag.List {
	return append(diag.FromError("Failed to save the state", saveErr), stored.Close()...)
}

// saveState stores the state, and unlocks it.
func saveState(stored *store.Store, next *state.State) diag.List {
	return closeSaved(stored, stored.Save(next))
}

// readStateToCopy is readStateFile with what the file's journal holds, if it has one.
func (p *Project) readStateToCopy(ctx context.Context, path string) (*state.State, []store.Doubt, diag.List) {
	if !local.HasJournal(p.Host.Path(path)) {
		copied, diags := p.readStateFile(ctx, path)
		return copied, nil, diags
	}
	stored, diags := p.openWorkspace(ctx, p.localBackend(StateFiles{In: path}), backend.DefaultWorkspace, toRead)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	return stored.State(), stored.Doubts(), diags
}
