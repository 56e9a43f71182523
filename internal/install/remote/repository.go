package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"loam/internal/host"
)

// repository is the method for a version control system, whose program does the cloning.
// No text from a URL reaches that program in a place where it could be an option.
type repository func(ctx context.Context, u *url.URL, dir string) error

func (clone repository) folder(ctx context.Context, u *url.URL, dir string) error {
	return clone(ctx, u, dir)
}

// file takes the URL's last step as a file at the top of the repository.
func (clone repository) file(ctx context.Context, u *url.URL, to io.Writer) error {
	scratch, err := os.MkdirTemp("", "loam-module-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	name, dir := path.Base(u.Path), filepath.Join(scratch, "clone")
	u.Path = path.Dir(u.Path)
	if err := clone(ctx, u, dir); err != nil {
		return err
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return copyAtMost(to, file, maxUnpackedBytes)
}

func (f Fetcher) cloneMercurial(ctx context.Context, u *url.URL, dir string) error {
	update, revision := []string{"update", "--"}, take(u, "rev")
	if revision != "" {
		update = append(update, revision)
	}
	if _, err := run(ctx, f.Host, "hg", "clone", "--noupdate", "--", u.String(), dir); err != nil {
		return err
	}
	_, err := run(ctx, f.Host.In(dir), "hg", update...)
	return err
}

func (f Fetcher) cloneGit(ctx context.Context, u *url.URL, dir string) error {
	ref, key := take(u, "ref"), take(u, "sshkey")
	depth, _ := strconv.Atoi(take(u, "depth")) // what is no number means the whole history
	if strings.HasPrefix(ref, "-") {
		return fmt.Errorf("%q is not the name of a branch, tag or commit", ref)
	}
	h := outsideRepository(f.Host)
	if key != "" {
		file, err := writeKey(key)
		if err != nil {
			return err
		}
		defer os.Remove(file)
		quoted := "'" + strings.ReplaceAll(filepath.ToSlash(file), "'", `'\''`) + "'" // git hands this to a shell
		h = h.With("GIT_SSH_COMMAND", cmp.Or(h.Getenv("GIT_SSH_COMMAND"), "ssh")+" -i "+quoted)
	}
	clone, submodules := []string{"clone", "--quiet"}, []string{"submodule", "update", "--init", "--recursive"}
	if depth > 0 {
		shallow := fmt.Sprint("--depth=", depth)
		clone, submodules = append(clone, shallow), append(submodules, shallow)
	}
	named := depth > 0 && ref != ""
	if named {
		clone = append(clone, "--branch="+ref)
	}
	_, err := run(ctx, h, "git", append(clone, "--", u.String(), dir)...)
	if err != nil && named && strings.Trim(ref, "0123456789abcdefABCDEF") == "" {
		return fmt.Errorf("%w; with a depth, the ref must be a branch or a tag, not a commit", err)
	}
	if err == nil && ref != "" {
		err = checkOut(ctx, h.In(dir), ref)
	}
	if err == nil {
		_, err = run(ctx, h.In(dir), "git", submodules...)
	}
	return err
}

// checkOut goes by the commit, since to "git checkout" a name could also be a file's.
func checkOut(ctx context.Context, h host.Host, ref string) error {
	for _, name := range []string{ref, "refs/remotes/origin/" + ref} {
		commit, err := run(ctx, h, "git", "rev-parse", "--verify", "--quiet", name+"^{commit}")
		if err == nil {
			_, err = run(ctx, h, "git", "checkout", "--quiet", commit, "--")
			return err
		}
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("the repository has no branch, tag or commit %q", ref))
}

// Unattended returns a fetcher under which git, its credential manager and ssh fail where they would ask a person.
func (f Fetcher) Unattended() Fetcher {
	f.Host = f.Host.With("GIT_TERMINAL_PROMPT", "0").With("GCM_INTERACTIVE", "never").
		With("SSH_ASKPASS_REQUIRE", "force").With("SSH_ASKPASS", "false")
	return f
}

// outsideRepository drops the variables by which a git hook would turn these commands on the user's own repository.
func outsideRepository(h host.Host) host.Host {
	return host.New(h.Dir(), slices.DeleteFunc(h.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	}))
}

// writeKey returns a file that only this user can read.
func writeKey(encoded string) (string, error) {
	key, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", "+")) // in a query, a plus reads as a space
	if err != nil {
		return "", errors.New("sshkey must be a private key in base64")
	}
	file, err := os.CreateTemp("", "loam-key-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(key)
	err = errors.Join(err, file.Close())
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// run returns what a program prints.
func run(ctx context.Context, h host.Host, program string, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := h.Command(ctx, program, args...)
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second // a shared ssh connection outlives the program, and holds its pipes
	output, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("this source needs the program %s; install it, and put it on the PATH", program)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		said := strings.TrimSuffix(strings.TrimSpace(complaint.String()), ".")
		return "", fmt.Errorf("%s %s failed (%w): %s", program, args[0], cmp.Or(ctx.Err(), err), said)
	}
	return strings.TrimSpace(string(output)), nil
}
