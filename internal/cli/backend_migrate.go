package cli

import (
	"context"
	"fmt"
	"strings"

	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/selection"
)

// migrate copies each workspace's state from one backend to another, after one question. Nil is the implied local backend.
func (s *session) migrate(ctx context.Context, from, to *selection.Selection, force bool, say func(string)) diag.List {
	source, diags := s.connect(ctx, from)
	target, more := s.connect(ctx, to)
	if diags = append(diags, more...); diags.HasErrors() {
		return diags
	}
	names, err := source.Workspaces(ctx)
	if err != nil {
		return diag.FromError("Failed to list the previous backend's workspaces", err)
	}
	var pending, lines []string
	for _, name := range names {
		line, diags := s.describeCopy(ctx, source, target, name)
		if diags.HasErrors() {
			return diags
		} else if line != "" {
			pending, lines = append(pending, name), append(lines, line)
		}
	}
	if len(pending) > 0 && !force {
		approved, diags := s.confirm(ctx, "Do you want to copy existing state to the new backend?",
			strings.Join(lines, "\n")+"\nWith another answer nothing is copied, and the new backend is used as it is.",
			"There is a state to migrate: add -force-copy to copy it.")
		if !approved {
			return diags
		}
	}
	for _, name := range pending {
		if diags := s.copyWorkspace(ctx, source, target, name, from == nil); diags.HasErrors() {
			return append(diags, diag.Errorf("State migration failed", "Workspace %q is whole in the previous backend. Correct the error, and run init again.", name)...)
		}
		say(fmt.Sprintf("- Copied the state of workspace %q", name))
	}
	return diags
}

// describeCopy says what copying a workspace would do, or nothing where there is no need.
func (s *session) describeCopy(ctx context.Context, source, target backend.Backend, name string) (string, diag.List) {
	if isVacant(ctx, source, name) {
		return "", nil
	}
	old, diags := s.openWorkspace(ctx, source, name, toRead)
	if diags.HasErrors() || old.State().IsEmpty() && len(old.Doubts()) == 0 {
		return "", diags
	}
	present, diags := s.openWorkspace(ctx, target, name, toRead)
	switch {
	case diags.HasErrors():
		return "", diags
	case old.State().Lineage == present.State().Lineage && state.Equal(old.State(), present.State()):
		return "", nil // also where both backends name one place
	case len(old.Doubts()) > 0:
		return "", diag.Errorf("Operations in doubt", "Workspace %q has operations in doubt, whose record cannot be moved. Settle them with the previous backend first.", name)
	}
	line := fmt.Sprintf("Workspace %q has %d object(s).", name, len(old.State().All()))
	if !present.State().IsEmpty() {
		line += fmt.Sprintf(" The new backend's state, with %d object(s), will be OVERWRITTEN.", len(present.State().All()))
	}
	return line, nil
}

// isVacant reports whether a workspace holds not a byte. Terraform leaves a local state so once it has moved it.
func isVacant(ctx context.Context, b backend.Backend, name string) bool {
	workspace, err := b.Open(ctx, name)
	if err != nil {
		return false
	}
	defer workspace.Close()
	data, err := workspace.Read(ctx)
	segments, _ := workspace.Segments(ctx) // not every backend has a journal
	return err == nil && len(data)+len(segments) == 0
}

// copyWorkspace holds both locks. The implied local state is emptied afterwards, so that no later init copies it again.
func (s *session) copyWorkspace(ctx context.Context, source, target backend.Backend, name string, empty bool) diag.List {
	old, diags := s.openWorkspace(ctx, source, name, toEdit)
	if diags.HasErrors() {
		return diags
	}
	next, diags := s.openWorkspace(ctx, target, name, toEdit)
	if diags.HasErrors() {
		return diags
	}
	if diags = s.replaceState(next, old.State()); diags.HasErrors() || !empty {
		return append(diags, old.Close()...)
	}
	return s.saveState(old, state.New(), "")
}
