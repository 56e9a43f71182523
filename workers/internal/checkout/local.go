package checkout

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"loam/internal/host"
)

// Local is a client's own clone.
type Local struct {
	top host.Host
	Dir string // of the estate, below the top
}

// Here returns the clone that holds the host's folder.
func Here(ctx context.Context, h host.Host) (Local, error) {
	out, err := git(ctx, h, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return Local{}, fmt.Errorf("workers fetch the estate with Git, so it must be in a repository: %w", err)
	}
	top, dir, _ := strings.Cut(out, "\n")
	return Local{h.In(top), dir}, nil
}

// Origin returns the repository that it was cloned from, or itself if there is none.
func (l Local) Origin(ctx context.Context) (Repository, error) {
	address, err := git(ctx, l.top, "config", "--get", "remote.origin.url")
	if err != nil {
		address = l.top.Dir()
	}
	return At(l.top, address)
}

// Commit returns the one that a revision names.
func (l Local) Commit(ctx context.Context, revision string) (string, error) {
	id, err := git(ctx, l.top, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil || !commitForm.MatchString(id) {
		return "", fmt.Errorf("%q names no single commit; give a branch, a tag or a commit that this clone has", revision)
	}
	return id, nil
}

var (
	commitForm = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// readUnasked matches the files that count for a root just by being in its folder.
	readUnasked = regexp.MustCompile(`(\.(tf|tofu|auto\.tfvars)|(^|/)terraform\.tfvars)(\.json)?$|(^|/)loam\.hcl$`)
	inHidden    = regexp.MustCompile(`(^|/)\.[^/]*/`)
)

// Uncommitted returns the files by which a plan here could differ from one of the last commit.
// Of those that Git does not track, even ignored ones, it counts the configuration and the automatic variable files.
func (l Local) Uncommitted(ctx context.Context) (paths []string, err error) {
	out, err := git(ctx, l.top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
	for entry := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		status, path := entry[:2], entry[3:]
		if status != "??" && status != "!!" || readUnasked.MatchString(path) && !inHidden.MatchString(strings.TrimPrefix(path, l.Dir)) {
			paths = append(paths, path)
		}
	}
	return paths, err
}
