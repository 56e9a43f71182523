package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
)

// Command is exec.CommandContext with this host's PATH, folder and environment.
func (h Host) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	path, err := h.LookPath(name)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Args[0], cmd.Dir, cmd.Env, cmd.Err = name, h.dir, h.With("PWD", h.dir).environ, err
	return cmd
}

// Git returns what a git command prints. Its error is git's own text, where there is any.
func (h Host) Git(ctx context.Context, args ...string) (string, error) {
	out, err := h.Command(ctx, "git", append([]string{"--no-optional-locks"}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(cmp.Or(string(bytes.TrimSpace(exit.Stderr)), exit.Error()))
	}
	return string(out), err
}

// With returns a host in which one more variable is set.
func (h Host) With(name, value string) Host {
	return Host{h.dir, append(h.Environ(), name+"="+value)}
}

// In returns a host with the same environment in another folder, which may be relative to this one.
func (h Host) In(dir string) Host { return Host{h.Path(dir), h.environ} }

// LookPath finds a program. As in os/exec, a bare name is never found through a relative entry of PATH.
func (h Host) LookPath(name string) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(h.Path(name))
	}
	for _, dir := range filepath.SplitList(h.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
