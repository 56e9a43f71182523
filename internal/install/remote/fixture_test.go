//go:build unix

package remote

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/host"
	"loam/internal/install/cliconfig"
	"loam/internal/install/registry"
	"loam/internal/test/registrytest"
)

// user has a web server, and a home folder that is also the host's folder and comes first on its PATH.
type user struct {
	*registrytest.Server
	t    *testing.T
	host host.Host
}

func newUser(t *testing.T) *user {
	t.Parallel()
	home := t.TempDir()
	environ := []string{"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true"}
	return &user{registrytest.Start(t), t, host.New(home, environ)}
}

func (u *user) write(name, text string) string {
	path := u.host.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		u.t.Fatal(err)
	}
	return path
}

func (u *user) zip(mainText string) []byte {
	return registrytest.Zip(u.t, map[string]string{"main.tf": mainText, "top-1/in/main.tf": "inner"})
}

func (u *user) fetch(source string) (dir string, err error) {
	address, err := Parse(source)
	if err != nil {
		return "", err
	}
	dir = filepath.Join(u.t.TempDir(), "package")
	config, _ := cliconfig.Load(u.host, "")
	fetcher := Fetcher{Host: u.host, HTTP: &http.Client{Transport: u.Transport()}, OCI: registry.NewClient(config, u.Transport())}
	if err := fetcher.Fetch(u.t.Context(), address.Package, dir); err != nil {
		return "", err
	}
	subdir, err := FindSubdir(dir, address.Subdir)
	return filepath.Join(dir, subdir), err
}

// gives checks what a source's main.tf holds, and returns its folder.
func (u *user) gives(source, want string) string {
	u.t.Helper()
	dir, err := u.fetch(source)
	if text, _ := os.ReadFile(filepath.Join(dir, "main.tf")); err != nil || string(text) != want {
		u.t.Errorf("%s: got %q, %v, want %q", source, text, err, want)
	}
	return dir
}

func (u *user) refuses(source, want string) {
	u.t.Helper()
	_, err := u.fetch(source)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
		u.t.Errorf("%s: got %v, want an error with %q and no secret", source, err, want)
	}
}
