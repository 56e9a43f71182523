//go:build unix

package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/install/registry"
)

// The project is reached through a link, so ".." is not the folder that its path shows.
func TestRelativePathsStartFromTheHostsFolder(t *testing.T) {
	u, parent, dir := newUser(t), t.TempDir(), filepath.Join(t.TempDir(), "link")
	write(t, filepath.Join(parent, "project", "main.tf"), "")
	if err := os.Symlink(filepath.Join(parent, "project"), dir); err != nil {
		t.Fatal(err)
	}
	u.environ = append(u.environ, "TF_PLUGIN_CACHE_DIR=../cache")
	a := u.provider("a")
	u.AddProvider("acme/a", "1.0.0", "program")
	succeeds(t, u.open(dir).Mirror(t.Context(), Needs{a: nil}, "../mirror", []registry.Platform{ThisPlatform}))
	if err := u.open(dir).SetPluginDirs([]string{"../mirror"}); err != nil {
		t.Fatal(err)
	}
	succeeds(t, u.install(dir, Init, a))
	u.runs(dir, a, "program")
	read(t, providerDir(filepath.Join(parent, "mirror"), a), "index.json")
	read(t, providerDir(filepath.Join(parent, "cache"), a), "1.0.0", string(ThisPlatform), "terraform-provider-a_v1.0.0")
	if stored := read(t, dir, ".terraform", "plugin_path"); !strings.Contains(stored, `"../mirror"`) {
		t.Errorf("plugin_path holds %s", stored)
	}
	fails(t, u.install(dir, Init, u.provider("b")), "not found in ../mirror.")
	fails(t, u.open(dir).Mirror(t.Context(), Needs{a: nil}, "main.tf/x", []registry.Platform{ThisPlatform}), " main.tf")
}
