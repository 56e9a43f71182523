package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"loam/internal/host"
	"loam/internal/install/atomicfs"
)

// Copies is a worker's mirror of one repository, and a checkout of each commit in use. Workers may share the folder.
type Copies struct {
	Repository
	host host.Host // in that folder
}

// NewCopies keeps them below the host's folder.
func NewCopies(h host.Host, repository Repository) Copies {
	return Copies{repository, h.In(fmt.Sprintf("%.8x", sha256.Sum256([]byte(repository.Identity))))}
}

// keptFor is how long a checkout stays after its last use.
const keptFor = 7 * 24 * time.Hour

// Of returns the host in the top folder of a commit's checkout. That also has the other commits, to compare with.
// Each must be on a branch or a tag of the repository.
func (c Copies) Of(ctx context.Context, commit string, others ...string) (host.Host, error) {
	top := c.host.In(commit)
	if err := os.MkdirAll(c.host.Dir(), 0o700); err != nil {
		return top, err
	}
	unlock, err := atomicfs.Lock(ctx, c.host.Path("lock"))
	if err != nil {
		return top, err
	}
	defer unlock()
	for _, id := range append(others, commit) {
		if err := c.fetch(ctx, id); err != nil {
			return top, err
		}
	}
	if now := time.Now(); os.Chtimes(top.Dir(), now, now) == nil {
		return top, nil
	}
	c.sweep()
	return top, c.checkOut(ctx, commit)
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

// checkOut makes Git pass over what runs leave behind, so that -changed compares the commits alone.
func (c Copies) checkOut(ctx context.Context, commit string) error {
	return c.build(c.host.Path(commit), func(draft string) error {
		if _, err := git(ctx, c.host, "clone", "--quiet", "--shared", "--no-checkout", "--", "mirror.git", draft); err != nil {
			return err
		}
		for _, args := range [][]string{
			{"config", "remote.origin.url", c.Address}, {"config", "core.excludesFile", c.host.Path("everything")},
			{"checkout", "--quiet", "--detach", commit}, {"submodule", "--quiet", "update", "--init", "--recursive"},
		} {
			if _, err := git(ctx, c.host.In(draft), args...); err != nil {
				return err
			}
		}
		return os.WriteFile(c.host.Path("everything"), []byte("*\n"), 0o600)
	})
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

// sweep removes the checkouts that are long unused, but for one that holds a state which could not be saved.
func (c Copies) sweep() {
	errRescue := errors.New("a state is here")
	entries, _ := os.ReadDir(c.host.Dir()) // whatever stays is tried again with the next commit
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !commitForm.MatchString(entry.Name()) || time.Since(info.ModTime()) < keptFor {
			continue
		}
		if filepath.WalkDir(c.host.Path(entry.Name()), func(_ string, found fs.DirEntry, err error) error {
			if err == nil && found.Name() == "errored.tfstate" {
				return errRescue
			}
			return err
		}) == nil && os.RemoveAll(c.host.Path("draft")) == nil {
			_ = os.Rename(c.host.Path(entry.Name()), c.host.Path("draft")) // the next build removes it, so none is ever half there
		}
	}
}
