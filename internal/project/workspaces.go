package project

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/host/textfile"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/state/store"
)

// selectedWorkspace is read once, so that a run which waits for a lock stays in the workspace that it began in.
type selectedWorkspace struct {
	name    string
	problem diag.List // for whoever is about to open a state
}

func workspaceFile(h host.Host, dataDir string) string {
	return h.Path(filepath.Join(dataDir, "environment"))
}

func readWorkspace(h host.Host, dataDir, named string) selectedWorkspace {
	if forced := cmp.Or(named, h.Getenv("TF_WORKSPACE")); forced != "" {
		return selectedWorkspace{forced, checkWorkspaceName(forced)}
	}
	stored, err := textfile.Read(workspaceFile(h, dataDir))
	if err != nil && !os.IsNotExist(err) {
		return selectedWorkspace{backend.DefaultWorkspace, diag.FromError("Failed to read the selected workspace", err)}
	}
	name := cmp.Or(strings.TrimSpace(string(stored)), backend.DefaultWorkspace)
	return selectedWorkspace{name, checkWorkspaceName(name)}
}

func checkWorkspaceName(name string) diag.List {
	if name == "" || name == "." || name == ".." || name != url.PathEscape(name) {
		return diag.Errorf("Invalid workspace name",
			"%q cannot name a workspace. Use only characters that are safe in a URL, and no path separator.", name)
	}
	return nil
}

// Workspace returns the name of the project's workspace, and why it cannot be used, if so.
func (p *Project) Workspace() (string, diag.List) { return p.workspace.name, p.workspace.problem }

// Workspaces are those of a project's backend. Selecting one affects only projects that are opened later.
type Workspaces struct {
	Names   []string
	project *Project
	backend backend.Backend
}

// Workspaces connects to the backend, and lists its workspaces.
func (p *Project) Workspaces(ctx context.Context) (Workspaces, diag.List) {
	b, diags := p.currentBackend(ctx, p.StateFiles)
	if p.fails(diags) {
		return Workspaces{}, diags
	}
	names, err := b.Workspaces(ctx)
	return Workspaces{names, p, b}, diag.FromError("Failed to list the workspaces", err)
}

// Has reports whether a workspace exists.
func (w Workspaces) Has(name string) bool { return slices.Contains(w.Names, name) }

// Create makes a workspace and selects it. It starts from a state file, if one is named, which is read with the
// key of the workspace that was selected before.
func (w Workspaces) Create(ctx context.Context, name, from string) diag.List {
	p := w.project
	if diags := w.checkSelectable(name); p.fails(diags) {
		return diags
	}
	if w.Has(name) {
		return diag.Errorf(fmt.Sprintf("Workspace %q already exists", name), "To use it, run: loam workspace select %s", name)
	}
	initial, doubts, diags := state.New(), []store.Doubt(nil), diag.List(nil)
	if from != "" {
		initial, doubts, diags = p.readStateToCopy(ctx, from)
	}
	if p.fails(diags) {
		return diags
	}
	cipher, diags := p.stateCipher(ctx, name)
	if p.fails(diags) {
		return diags
	}
	if diags := createAt(ctx, w.backend, name); diags != nil {
		return diags
	}
	stored, diags := p.openSealed(ctx, w.backend, name, toEdit, cipher)
	if p.fails(diags) {
		return diags
	}
	before := stored.Checkpoint()
	err := stored.Replace(initial, doubts...)
	if from != "" {
		p.recordEdit(stored, before, editKind{}, err != nil)
	}
	if diags := closeSaved(stored, err); p.fails(diags) {
		return diags
	}
	return p.rememberWorkspace(name)
}

// Select makes a workspace the folder's selected one.
func (w Workspaces) Select(name string) diag.List {
	if diags := w.checkSelectable(name); diags != nil {
		return diags
	}
	if !w.Has(name) {
		return w.noSuch(name)
	}
	return w.project.rememberWorkspace(name)
}

func (w Workspaces) checkSelectable(name string) diag.List {
	if forced := w.project.Host.Getenv("TF_WORKSPACE"); forced != "" && forced != name {
		return diag.Errorf("The workspace is overridden", "TF_WORKSPACE selects %q. Unset it, or set it to %q.", forced, name)
	}
	return checkWorkspaceName(name)
}

func (p *Project) rememberWorkspace(name string) diag.List {
	path := workspaceFile(p.Host, cmp.Or(p.UsualDataDir, p.dataDir))
	return diag.FromError("Failed to select the workspace", local.WriteFile(path, []byte(name), 0o644))
}

func (w Workspaces) noSuch(name string) diag.List {
	return diag.Errorf(fmt.Sprintf("Workspace %q doesn't exist", name),
		"To create it, run \"loam workspace new %s\".%s", name, diag.Suggest(name, w.Names))
}

// Delete removes a workspace with its state. Unless it is forced, that must track no object.
func (w Workspaces) Delete(ctx context.Context, name string, force bool) diag.List {
	p := w.project
	switch {
	case !w.Has(name):
		return w.noSuch(name)
	case name == backend.DefaultWorkspace:
		return diag.Errorf("Cannot delete the default workspace", "To empty it, run \"loam destroy\".")
	case name == p.workspace.name:
		return diag.Errorf(fmt.Sprintf("Workspace %q is your active workspace", name), "Select another one first.")
	}
	cipher, diags := p.stateCipher(ctx, name)
	if p.fails(diags) {
		return diags
	}
	// Other tools and releases seal a new workspace with the key of the selected one, which need not have any.
	selected, _ := p.ciphers(ctx)
	stored, diags := p.openSealed(ctx, w.backend, name, toEdit, cipher.Or(selected.State))
	if p.fails(diags) {
		return diags
	}
	if tracked := stored.MayTrack(); len(tracked) > 0 && !force {
		return diag.Errorf("Workspace is not empty",
			"Workspace %q tracks these objects:\n  - %s\n\nDestroy them first, or add -force to lose track of them.",
			name, strings.Join(tracked, "\n  - "))
	}
	if diags := stored.Delete(); p.fails(diags) {
		return diags
	}
	return diag.AsWarnings(diag.FromError("Failed to delete the workspace's history", p.books[stored].Erase()))
}
