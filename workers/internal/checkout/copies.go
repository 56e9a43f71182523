package checkout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"loam/internal/host"
)

// Copies is a worker's mirror of one repository, and a checkout for each run under way. Workers may share the folder.
type Copies struct {
	Repository
	host host.Host // in that folder
}

// NewCopies keeps them below the host's folder.
func NewCopies(h host.Host, repository Repository) Copies {
	return Copies{repository, h.In(fmt.Sprintf("%.8x", sha256.Sum256([]byte(repository.Identity))))}
}

// Reach reports whether the repository answers.
func (c Copies) Reach(ctx context.Context) error {
	if err := os.MkdirAll(c.host.Dir(), 0o700); err != nil {
		return err
	}
	_, err := git(ctx, c.host, "ls-remote", "--heads", "--", c.Address)
	return err
}

func (c Copies) fetch(ctx context.Context, commit string) error {
	if !commitForm.MatchString(commit) {
		return fmt.Errorf("%q is no commit", commit)
	}
	mirror := c.host.In("mirror.git")
	has := func() bool {
		refs, _ := git(ctx, mirror, "--git-dir=.", "for-each-ref", "--count=1", "--contains", commit)
		return refs != ""
	}
	if has() {
		return nil
	}
	if _, err := os.Stat(mirror.Dir()); err != nil {
		if err := c.build(mirror.Dir(), func(draft string) error {
			_, err := git(ctx, c.host, "clone", "--quiet", "--bare", "--no-local", "--config=gc.auto=0", "--", c.Address, draft)
			return err
		}); err != nil {
			return err
		}
	} else if _, err := git(ctx, mirror, "--git-dir=.", "fetch", "--quiet", "--prune", "--", c.Address,
		"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"); err != nil {
		return err
	}
	if !has() {
		return fmt.Errorf("no branch or tag of %s has the commit %.12s; push it", c.Identity, commit)
	}
	return nil
}

// build makes a folder whole or not at all. The caller holds the lock.
func (c Copies) build(path string, create func(draft string) error) error {
	draft := c.host.Path("draft")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := create(draft); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
