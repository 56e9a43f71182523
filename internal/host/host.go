// Package host is the folder and the environment that a project runs in.
//
// Only the start of the command line reads those of the process. All below it take a Host, so projects with different
// folders and environments can run side by side. A Host is never changed, and goroutines share it.
package host

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Host resolves paths, variables and programs. The zero value has no variables, and suits only absolute paths.
type Host struct {
	dir     string
	environ []string
}

// New takes an absolute folder, and variables as NAME=VALUE. Of two with one name, the later wins.
func New(dir string, environ []string) Host { return Host{dir, slices.Clone(environ)} }

// OfProcess returns the process's folder and environment as they are now.
func OfProcess() (Host, error) {
	dir, err := os.Getwd()
	return New(dir, os.Environ()), err
}

// Dir is the absolute folder that relative paths start from.
func (h Host) Dir() string { return h.dir }

// Path returns the absolute form of a path. It is not cleaned, since "link/.." need not be ".".
func (h Host) Path(path string) string {
	if filepath.IsAbs(path) || h.dir == "" || path == "" {
		return path
	}
	if path == "." {
		return h.dir
	}
	// On Windows, D:file starts in that drive's present folder, and \file at the top of the present drive.
	own, drive := filepath.VolumeName(h.dir), filepath.VolumeName(path)
	if drive != "" && !strings.EqualFold(drive, own) {
		return path
	}
	if path = path[len(drive):]; path != "" && os.IsPathSeparator(path[0]) {
		return own + path
	}
	return strings.TrimSuffix(h.dir, string(filepath.Separator)) + string(filepath.Separator) + path
}

// Abs is Path, cleaned.
func (h Host) Abs(path string) string {
	return filepath.Join(h.Path(cmp.Or(path, h.dir))) // unlike Clean, it leaves "" as it is
}

// Real is Path with its links followed, as far as it exists. So it is the same before and after the rest is made.
func (h Host) Real(path string) string {
	path = h.Path(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if parent == "" || name == "" {
		return path
	}
	return filepath.Join(h.Real(parent), name)
}

// AsGiven makes an error about Path(path) name the path as the user wrote it.
func (h Host) AsGiven(path string, err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok && failure.Path == h.Path(path) {
		failure.Path = path
	}
	return err
}

// Environ returns a copy of the variables, as NAME=VALUE. It is never nil, which to os/exec would mean the process's.
func (h Host) Environ() []string { return append([]string{}, h.environ...) }

// Digest is the same for two hosts only if their variables agree, apart from those that a shell changes by itself.
func (h Host) Digest() string {
	variables := map[string]string{}
	for _, setting := range h.environ {
		if name, text, _ := strings.Cut(setting, "="); !slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL"}, name) {
			variables[name] = text
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", variables)))
}

// LookupEnv returns a variable's value, and whether it is set.
func (h Host) LookupEnv(name string) (string, bool) {
	for _, pair := range slices.Backward(h.environ) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Getenv returns a variable's value, or "".
func (h Host) Getenv(name string) string {
	value, _ := h.LookupEnv(name)
	return value
}

// Home returns the user's home folder.
func (h Host) Home() (string, error) {
	if home := h.Getenv("HOME"); home != "" && runtime.GOOS != "windows" {
		return home, nil
	}
	if home := h.Getenv("USERPROFILE"); home != "" && runtime.GOOS == "windows" {
		return home, nil
	}
	return accountHome()
}

// ExpandHome replaces a leading ~ with the home folder.
func (h Host) ExpandHome(path string) (string, error) {
	rest, found := strings.CutPrefix(path, "~")
	if !found {
		return path, nil
	}
	if rest != "" && rest[0] != '/' && rest[0] != '\\' {
		return "", fmt.Errorf("%q names another user's home folder, which Loam does not look up", path)
	}
	home, err := h.Home()
	return filepath.Join(home, rest), err
}

// CacheDir returns the platform's folder for a user's caches, or "" where the environment names none.
func (h Host) CacheDir() string {
	home := h.Getenv("HOME")
	switch xdg := h.Getenv("XDG_CACHE_HOME"); {
	case runtime.GOOS == "windows":
		return h.Getenv("LocalAppData")
	case runtime.GOOS != "darwin" && filepath.IsAbs(xdg):
		return xdg
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Caches")
	}
	return filepath.Join(home, ".cache")
}

// Proxy is for an http.Transport. It follows HTTP_PROXY, HTTPS_PROXY and NO_PROXY, also in lower case.
func (h Host) Proxy() func(*http.Request) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(h.Getenv(name), h.Getenv(strings.ToLower(name))) }
	settings := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	choose := settings.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}

func accountHome() (string, error) {
	account, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("HOME is not set, and the account has no home folder: %w", err)
	}
	return account.HomeDir, nil
}
