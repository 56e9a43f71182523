package cli

import (
	"context"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/state/backend/selection"
)

func (s *session) backendRecordPath() string { return filepath.Join(s.dataDir(), "terraform.tfstate") }

func (s *session) recordedBackend() (*selection.Selection, diag.List) {
	recorded, err := selection.Read(s.host, s.backendRecordPath())
	if err != nil {
		return nil, diag.Errorf("Failed to read the backend record", "%s.\n\nRun \"loam init -reconfigure\" to write it anew.", err)
	}
	return recorded, nil
}

// backendBlock returns the root's backend block, or nil, and its kind.
func (s *session) backendBlock() (*hcl.Block, backend.Kind, diag.List) {
	root, diags := s.files.Module(s.rootDir)
	if diags.HasErrors() { // a broken file may be the one that holds the block
		return nil, backend.Kind{}, diags
	}
	if root.Backend == nil {
		return nil, backend.Kind{}, nil
	}
	name := root.Backend.Type
	if len(root.Backend.Labels) > 0 {
		name = root.Backend.Labels[0]
	}
	kind, diags := backendKind(name)
	return root.Backend, kind, diag.At(root.Backend.DefRange, diags)
}

// evaluateBackend decodes the block with the variables and locals that it names.
func (s *session) evaluateBackend(ctx context.Context, block *hcl.Block, kind backend.Kind, overrides ...hcl.Body) (*selection.Selection, diag.List) {
	if block == nil {
		return nil, nil
	}
	scope, diags := s.files.Early(s.rootDir, s.treeOptions(ctx)).Context(selection.Variables(kind, append(overrides, block.Body)))
	if diags.HasErrors() {
		return nil, diags
	}
	return selection.Evaluate(kind, block, scope, overrides...)
}

// selectedBackend returns what init recorded, or nil for the implied local backend.
// It fails where the configuration says otherwise, so that nothing is planned against the wrong state.
func (s *session) selectedBackend(ctx context.Context) (*selection.Selection, diag.List) {
	block, kind, diags := s.backendBlock()
	if diags.HasErrors() {
		return nil, diags
	}
	configured, diags := s.evaluateBackend(ctx, block, kind)
	recorded, more := s.recordedBackend()
	if diags = append(diags, more...); diags.HasErrors() || recorded.CameFrom(configured) {
		return recorded, diags
	}
	reason, remedy := "The backend block has changed.", `Run "loam init -migrate-state" to copy the state over, or "loam init -reconfigure" to use the new place as it is.`
	switch {
	case recorded == nil:
		reason, remedy = `Initial configuration of the requested backend "`+configured.Type+`".`, `Run "loam init".`
	case configured == nil:
		reason = `Unsetting the previously set backend "` + recorded.Type + `".`
	}
	return nil, diag.Errorf(`Backend initialization required, please run "loam init"`, "Reason: %s\n\n%s No state has been read or changed.", reason, remedy)
}

// currentBackend connects to the selected backend.
func (s *session) currentBackend(ctx context.Context) (backend.Backend, diag.List) {
	selected, diags := s.selectedBackend(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	return s.connect(ctx, selected)
}

// connect opens a backend until the command ends. Nil selects the implied local one.
func (s *session) connect(ctx context.Context, selected *selection.Selection) (backend.Backend, diag.List) {
	var b backend.Backend = &local.Backend{Host: s.host}
	if selected != nil {
		kind, diags := backendKind(selected.Type)
		if diags.HasErrors() {
			return nil, diags
		}
		settings, err := selected.Value(kind)
		if err == nil {
			b, err = kind.New(ctx, s.host, settings)
		}
		if err != nil {
			return nil, diag.FromError(`Failed to configure the backend "`+selected.Type+`"`, err)
		}
	}
	s.onClose(func() diag.List { return diag.AsWarnings(diag.FromError("Failed to close the backend", b.Close())) })
	if files, isLocal := b.(*local.Backend); isLocal {
		files.State, files.StateOut, files.Backup = s.statePath, s.stateOutPath, s.backupPath
	} else if s.statePath+s.stateOutPath != "" {
		return b, diag.Warnf("State file options are ignored", "The -state and -state-out options apply only to the local backend, and this configuration uses %q.", selected.Type)
	}
	return b, nil
}
