package install

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/install/cliconfig"
	"loam/internal/install/lockfile"
	"loam/internal/test/registrytest"
)

// user is a home folder, and a registry that also stands in for the public one.
type user struct {
	*registrytest.Server
	t       *testing.T
	home    string
	environ []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{Server: registrytest.Start(t), t: t, home: t.TempDir()}
	u.environ = []string{
		"HOME=" + u.home, "XDG_CACHE_HOME=" + filepath.Join(u.home, "cache"), "XDG_DATA_DIRS=" + u.home,
		"TF_CLI_CONFIG_FILE=" + filepath.Join(u.home, "cli.tfrc"), "TF_REGISTRY_DISCOVERY_RETRY=1",
	}
	u.configure("")
	return u
}

func (u *user) configure(text string, args ...any) {
	write(u.t, filepath.Join(u.home, "cli.tfrc"), u.StandIn(addr.OpenTofuHost)+fmt.Sprintf(text, args...))
}

func (u *user) provider(name string) addr.Provider {
	return addr.Provider{Host: u.Host, Namespace: "acme", Type: name}
}

func public(host string) addr.Provider {
	return addr.Provider{Host: host, Namespace: "acme", Type: "a"}
}

func (u *user) open(dir string) *Project {
	h := host.New(dir, u.environ)
	config, diags := cliconfig.Load(h, "")
	p, more := Open(Options{Host: h, Dir: ".", DataDir: ".terraform", Config: config, Transport: u.Transport()})
	succeeds(u.t, append(diags, more...))
	return p
}

func (u *user) install(dir string, mode Mode, provider addr.Provider, constraints ...string) diag.List {
	_, diags := u.open(dir).Install(u.t.Context(), Needs{provider: constraints}, mode)
	return diags
}

// runs checks which program a later command would start.
func (u *user) runs(dir string, provider addr.Provider, want string) {
	u.t.Helper()
	pkg, err := u.open(dir).Locate(provider)
	if err != nil {
		u.t.Fatal(err)
	}
	if got := read(u.t, pkg.Path); got != want {
		u.t.Errorf("the program is %q, want %q", got, want)
	}
}

// unpackedMirror makes a mirror with version 1.0.0 of a provider, and returns it with the program's path.
func unpackedMirror(t *testing.T, dir string, provider addr.Provider, program string) (string, string) {
	path := filepath.Join(providerDir(dir, provider), "1.0.0", string(ThisPlatform), "terraform-provider-"+provider.Type+"_v1.0.0")
	write(t, path, program)
	return dir, path
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func lockText(t *testing.T, dir string) string { return read(t, dir, lockfile.Name) }

// leftovers lists what is below dir, apart from folders that hold nothing and the cache's empty lock files.
func leftovers(dir string) (names []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".lock" {
			names = append(names, path)
		}
		return nil
	})
	return names
}

func succeeds(t *testing.T, diags diag.List) {
	t.Helper()
	if diags.HasErrors() {
		t.Fatal(diags)
	}
}

func fails(t *testing.T, diags diag.List, want string) {
	t.Helper()
	if !diags.HasErrors() || !strings.Contains(diags.Error(), want) || strings.Contains(diags.Error(), "CANARY") {
		t.Fatalf("got %v, want an error with %q and no secret", diags, want)
	}
}
