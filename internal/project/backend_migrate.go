package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/selection"
	"loam/internal/state/encryption"
	"loam/internal/state/store"
)

// migration copies states from one backend to another.
type migration struct {
	*Project
	source, target backend.Backend
	emptySource    bool // so that no later init copies the implied local state again
	unasked        bool
	ciphers        map[string]*encryption.Cipher // by workspace, since a key is slow to derive
}

// migrate copies each workspace's state, after one question, and returns the new names by the old. Nil is the implied local backend.
func (i initializer) migrate(ctx context.Context, from, to *selection.Selection) (map[string]string, diag.List) {
	source, diags := i.connect(ctx, from, StateFiles{})
	if i.fails(diags) {
		return nil, diags
	}
	target, diags := i.connect(ctx, to, StateFiles{})
	if i.fails(diags) {
		return nil, diags
	}
	names, err := source.Workspaces(ctx)
	if err != nil {
		return nil, diag.FromError("Failed to list the previous backend's workspaces", err)
	}
	m := migration{i.Project, source, target, from == nil, i.request.Backend.ForceCopy, map[string]*encryption.Cipher{}}
	if diags := m.checkSeen(ctx, from, names); diags != nil {
		return nil, diags
	}
	renamed, diags := m.rename(ctx, from, to, names)
	if i.fails(diags) {
		return nil, diags
	}
	if diags := m.checkNames(ctx, renamed); diags != nil {
		return nil, diags
	}
	return renamed, m.run(ctx, slices.DeleteFunc(names, func(name string) bool { return renamed[name] == "" }), renamed)
}

func (m migration) run(ctx context.Context, names []string, renamed map[string]string) diag.List {
	var pending, lines []string
	for _, name := range names {
		line, diags := m.describe(ctx, name, renamed[name])
		if m.fails(diags) {
			return diags
		}
		if line != "" {
			pending, lines = append(pending, name), append(lines, line)
		}
	}
	if len(pending) > 0 && !m.unasked {
		question := Question{
			Text:   "Do you want to copy existing state to the new backend?",
			Detail: strings.Join(lines, "\n") + "\nWith another answer nothing is copied, and the new backend is used as it is.",
		}
		approved, diags := Confirm(ctx, m.Console, question, "There is a state to migrate: add -force-copy to copy it.")
		if !approved {
			return diags
		}
	}
	for _, name := range pending {
		if diags := m.copy(ctx, name, renamed[name]); m.fails(diags) {
			return append(diags, diag.Errorf("State migration failed",
				"Workspace %q is whole in the previous backend. Correct the error, and run init again.", name)...)
		}
		m.Console.Line(fmt.Sprintf("- Copied the state of workspace %q", name))
	}
	for _, name := range names {
		if service, ok := m.target.(backend.Service); ok && (slices.Contains(pending, name) || m.stays(ctx, name, renamed[name])) {
			if err := service.Adopt(ctx, renamed[name]); err != nil {
				return diag.FromError("Failed to tag the workspace", err)
			}
		}
	}
	return nil
}

// open opens a workspace's state with that workspace's key.
func (m migration) open(ctx context.Context, b backend.Backend, name string, use access) (*store.Store, diag.List) {
	if _, loaded := m.ciphers[name]; !loaded {
		cipher, diags := m.stateCipher(ctx, name)
		if m.fails(diags) {
			return nil, diags
		}
		m.ciphers[name] = cipher
	}
	return m.openSealed(ctx, b, name, use, m.ciphers[name])
}

// toCopy returns nil for a workspace of the source that holds nothing.
func (m migration) toCopy(ctx context.Context, name string) (*store.Store, diag.List) {
	if isVacant(ctx, m.source, name) {
		return nil, nil
	}
	old, diags := m.open(ctx, m.source, name, toRead)
	if m.fails(diags) || old.State().IsEmpty() && len(old.Doubts()) == 0 {
		return nil, diags
	}
	return old, nil
}

// describe says what copying a workspace would do, or nothing where there is no need.
func (m migration) describe(ctx context.Context, name, newName string) (string, diag.List) {
	old, diags := m.toCopy(ctx, name)
	if old == nil {
		return "", diags
	}
	present, diags := m.open(ctx, m.target, newName, toRead)
	switch {
	case m.fails(diags):
		return "", diags
	case !present.HasDoubts(old.Doubts()...):
		return "", diag.Errorf("Operations in doubt",
			"Workspace %q has operations in doubt, whose record cannot be moved. Settle them with the previous backend first.", name)
	case old.State().Lineage == present.State().Lineage && state.Equal(old.State(), present.State()):
		return "", nil // also where both backends name one place
	}
	if err := cmp.Or(old.CheckNoMove(), present.CheckNoMove()); err != nil {
		return "", diag.FromError("A state cannot be migrated", err)
	}
	line := fmt.Sprintf("Workspace %q has %d object(s).", name, len(old.State().All()))
	if newName != name {
		line += fmt.Sprintf(" It becomes %q.", newName)
	}
	if diags := m.checkTarget(ctx, newName, present.State()); diags != nil {
		return "", diags
	}
	if !present.State().IsEmpty() {
		line += fmt.Sprintf(" The new backend's state, with %d object(s), will be OVERWRITTEN.", len(present.State().All()))
	}
	return line, nil
}

// stays reports whether both backends keep a workspace in one place.
func (m migration) stays(ctx context.Context, name, newName string) bool {
	old, _ := placeIn(ctx, m.source, name) // both have been opened before
	next, _ := placeIn(ctx, m.target, newName)
	return old == next
}

// checkSeen refuses a service that shows the token nothing of what this folder has worked in. There would seem to be nothing to copy.
func (m migration) checkSeen(ctx context.Context, from *selection.Selection, names []string) diag.List {
	service, ok := m.source.(backend.Service)
	only, selected := m.onlyWorkspace(from), m.storedWorkspace()
	if !ok || only == "" && (len(names) > 0 || selected == backend.DefaultWorkspace) {
		return nil
	}
	standing, err := service.Inspect(ctx, cmp.Or(only, selected))
	if err == nil && !standing.Exists {
		return unseenWorkspace(standing, `Check the token. If there is no state to copy, run "loam init -reconfigure".`)
	}
	return diag.FromError("Failed to open the state", err)
}

// checkTarget keeps a name that another configuration happens to use from costing that its state, and checks a service's Terraform.
func (m migration) checkTarget(ctx context.Context, name string, present *state.State) diag.List {
	service, ok := m.target.(backend.Service)
	if !ok {
		return nil
	}
	standing, err := service.Inspect(ctx, name)
	switch {
	case err != nil:
		return diag.FromError("Failed to open the state", err)
	case standing.Foreign && !present.IsEmpty():
		return foreignWorkspace(standing)
	}
	return m.checkToolVersion(standing)
}

// isVacant reports whether a workspace holds not a byte. Terraform leaves a local state so once it has moved it.
func isVacant(ctx context.Context, b backend.Backend, name string) bool {
	workspace, err := b.Open(ctx, name)
	if err != nil {
		return false
	}
	defer workspace.Close()
	segments, err := workspace.Segments(ctx)
	if errors.Is(err, backend.ErrNoJournal) { // there may be one on this machine
		return false
	}
	data, err := workspace.Read(ctx)
	return err == nil && len(data)+len(segments) == 0
}

// copy holds both locks.
func (m migration) copy(ctx context.Context, name, newName string) diag.List {
	old, diags := m.open(ctx, m.source, name, toEdit)
	if m.fails(diags) {
		return diags
	}
	next, diags := m.open(ctx, m.target, newName, toEdit)
	if m.fails(diags) {
		return diags
	}
	if err := cmp.Or(old.CheckNoMove(), next.CheckNoMove()); err != nil { // one may have begun while the question was asked
		return diag.FromError("A state cannot be migrated", err)
	}
	records, diags := m.books[old].Records(ctx)
	m.warnings = append(m.warnings, diag.AsWarnings(diags)...)
	kind := editKind{elsewhere: old.Place(), inherited: records}
	if diags := m.closeEdited(next, kind, func() error { return next.Replace(old.State()) }); m.fails(diags) {
		return diags
	}
	if m.emptySource {
		m.books[old].DropUndo()
		return saveState(old, state.New())
	}
	return old.Close()
}
