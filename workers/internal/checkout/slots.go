package checkout

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"time"

	"loam/internal/host"
	"loam/internal/install/atomicfs"
)

// No two runs share a checkout, since each writes files there. A run takes the first numbered slot whose run is over, and cleans it.
// So while runs take turns, each has the same absolute paths, and only the files that differ are checked out.

// Tenant is a run that needs a checkout.
type Tenant struct {
	Name    string
	Commit  string
	Others  []string               // the commits that it compares with
	HasGone func(name string) bool // reports whether another run has ended
}

// abandonedAfter frees the slot of a run that never came to its end. It is longer than a run waits for an answer.
const abandonedAfter = 8 * 24 * time.Hour

// Of returns the host in the top folder of a run's checkout. Each commit must be on a branch or a tag of the repository.
func (c Copies) Of(ctx context.Context, t Tenant) (top host.Host, err error) {
	if err := os.MkdirAll(c.host.Dir(), 0o700); err != nil {
		return top, err
	}
	unlock, err := atomicfs.Lock(ctx, c.host.Path("lock"))
	if err != nil {
		return top, err
	}
	defer unlock()
	slot, isOwn, err := c.slotFor(t)
	top, tenancy := c.host.In(slot), c.host.Path(slot+".run")
	if err == nil && !isOwn {
		for _, id := range append(t.Others, t.Commit) {
			if err := c.fetch(ctx, id); err != nil {
				return top, err
			}
		}
		if err = atomicfs.WriteFile(tenancy, nil, 0o600); err == nil { // a slot that is half cleaned is nobody's
			err = c.checkOut(ctx, top, t.Commit)
		}
	}
	if err != nil {
		return top, err
	}
	return top, atomicfs.WriteFile(tenancy, []byte(t.Name), 0o600)
}

// slotFor returns the run's own slot, or else the first free one.
func (c Copies) slotFor(t Tenant) (slot string, isOwn bool, err error) {
	for number := 1; ; number++ {
		name := strconv.Itoa(number)
		info, statErr := os.Stat(c.host.Path(name + ".run"))
		tenant, readErr := os.ReadFile(c.host.Path(name + ".run"))
		switch err := errors.Join(statErr, readErr); {
		case errors.Is(err, fs.ErrNotExist):
			return cmp.Or(slot, name), false, nil
		case err != nil || string(tenant) == t.Name:
			return name, err == nil, err
		case slot == "" && (len(tenant) == 0 || time.Since(info.ModTime()) > abandonedAfter || t.HasGone(string(tenant))):
			slot = name
		}
	}
}

// checkOut leaves nothing of earlier runs but a state that one could not save.
// It makes Git pass over what this one writes, so that -changed compares the commits alone.
func (c Copies) checkOut(ctx context.Context, top host.Host, commit string) error {
	if _, err := os.Stat(top.Dir()); err != nil {
		if err := c.build(top.Dir(), func(draft string) error {
			_, err := git(ctx, c.host, "clone", "--quiet", "--shared", "--no-checkout",
				"--config=core.excludesFile="+c.host.Path("everything"), "--", "mirror.git", draft)
			return errors.Join(err, os.WriteFile(c.host.Path("everything"), []byte("*\n"), 0o600))
		}); err != nil {
			return err
		}
	}
	if err := os.Remove(top.Path(".git/index.lock")); err != nil && !errors.Is(err, fs.ErrNotExist) { // of a worker that was killed here
		return err
	}
	steps := [][]string{
		{"config", "remote.origin.url", c.Address}, // for submodules and large files
		{"checkout", "--quiet", "--force", "--detach", commit}, {"clean", "-qffdx", "--exclude=errored.tfstate"},
	}
	if has, _ := git(ctx, top, "ls-tree", commit, ".gitmodules"); has != "" {
		steps = append(steps, []string{"submodule", "--quiet", "sync", "--recursive"},
			[]string{"submodule", "--quiet", "update", "--init", "--force", "--recursive"},
			[]string{"submodule", "--quiet", "foreach", "--recursive", "git clean -qffdx --exclude=errored.tfstate"})
	}
	for _, args := range steps {
		if _, err := git(ctx, top, args...); err != nil {
			return err
		}
	}
	return nil
}
