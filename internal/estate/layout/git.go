package layout

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"loam/internal/diag"
	"loam/internal/host"
)

// revision is a commit of the repository that holds the estate.
type revision struct {
	top host.Host // in the working tree's real folder
	id  string
}

// findRevision is the only place where git sees the user's text.
func findRevision(ctx context.Context, h host.Host, name string) (revision, diag.List) {
	top, err := h.Git(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return revision{}, diag.Errorf("Cannot use -changed", "It needs the git program, and an estate in a repository: %s.", err)
	}
	id, err := h.Git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil || strings.HasPrefix(id, "^") {
		return revision{}, diag.Errorf("Unknown revision",
			"%q names no single commit. Give a branch, a tag or a commit, and fetch it if this clone is shallow. "+
				`For what a branch has changed, use -changed="$(git merge-base main HEAD)".`, name)
	}
	return revision{h.In(h.Real(strings.TrimSuffix(top, "\n"))), strings.TrimSpace(id)}, nil
}

// differences returns the absolute paths that differ in the working tree, untracked ones too. A rename gives both of its names.
func (r revision) differences(ctx context.Context) (paths []string, err error) {
	changed, diffErr := r.top.Git(ctx, "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none", r.id, "--")
	untracked, listErr := r.top.Git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, path := range strings.FieldsFunc(changed+untracked, func(c rune) bool { return c == 0 }) {
		paths = append(paths, r.top.Abs(path))
	}
	return paths, errors.Join(diffErr, listErr)
}

// file returns what an absolute path held, or nil if it was not there.
func (r revision) file(ctx context.Context, path string) ([]byte, error) {
	relative, err := filepath.Rel(r.top.Dir(), path)
	if err != nil {
		return nil, err
	}
	relative = filepath.ToSlash(relative)
	if listed, err := r.top.Git(ctx, "--literal-pathspecs", "ls-tree", r.id, "--", relative); listed == "" {
		return nil, err
	}
	text, err := r.top.Git(ctx, "cat-file", "blob", r.id+":"+relative)
	return []byte(text), err
}
