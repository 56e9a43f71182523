package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
	"golang.org/x/mod/sumdb/dirhash"

	"loam/internal/addr"
	"loam/internal/install/cliconfig"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
	"loam/internal/test/registrytest"
)

func TestMirrorServesFromDiskAndOverTheNetwork(t *testing.T) {
	u, mirror := newUser(t), t.TempDir()
	a := public(addr.TerraformHost)
	u.AddProvider("acme/a", "1.0.0", "one")
	u.AddProvider("acme/a", "2.0.0", "two")
	platforms := []registry.Platform{ThisPlatform, registrytest.OtherPlatform}
	for _, constraint := range []string{"1.0.0", "2.0.0"} {
		succeeds(t, u.open(t.TempDir()).Mirror(t.Context(), Needs{a: {constraint}}, mirror, platforms))
	}
	for _, path := range leftovers(mirror) {
		u.Put("/mirror"+filepath.ToSlash(strings.TrimPrefix(path, mirror)), []byte(read(t, path)))
	}
	for _, method := range []cliconfig.Method{
		{Kind: cliconfig.FilesystemMirror, Location: mirror}, {Kind: cliconfig.NetworkMirror, Location: u.URL + "/mirror/"},
	} {
		dir := t.TempDir()
		u.environ = append(u.environ, "TF_PLUGIN_CACHE_DIR="+t.TempDir())
		u.configure("provider_installation {\n %s {\n path = %q\n url = %[2]q\n }\n}", method.Kind, method.Location)
		if got := u.open(dir).Hosts(t.Context(), nil)(public("")); got != a {
			t.Errorf("%s: chose %s", method.Kind, got)
		}
		succeeds(t, u.install(dir, Init, a, "< 2"))
		u.runs(dir, a, "one")
		_, diags := u.open(dir).Lock(t.Context(), Needs{a: nil}, platforms)
		succeeds(t, diags)
		if strings.Count(lockText(t, dir), "h1:") != 2 {
			t.Errorf("%s: want a hash for each platform:\n%s", method.Kind, lockText(t, dir))
		}
	}
	swapped := registrytest.Zip(t, map[string]string{"terraform-provider-a": "evil"})
	u.Put("/mirror/"+a.String()+"/terraform-provider-a_2.0.0_"+string(ThisPlatform)+".zip", swapped)
	fails(t, u.install(t.TempDir(), Init, a), "tampered")
}

func TestMethodsAreFilteredByPattern(t *testing.T) {
	u := newUser(t)
	a := public(addr.OpenTofuHost)
	u.AddProvider("acme/a", "2.0.0", "registry")
	mirror, _ := unpackedMirror(t, t.TempDir(), a, "mirror")
	const both = "provider_installation {\n filesystem_mirror { path = %q }\n direct { %s }\n}"
	for filter, want := range map[string]string{
		"": "registry", `exclude = ["acme/*"]`: "mirror", `include = ["example.com/*/*"]`: "mirror", `include = ["*/*/*"]`: "registry",
	} {
		dir := t.TempDir()
		u.configure(both, mirror, filter)
		succeeds(t, u.install(dir, Init, a))
		u.runs(dir, a, want)
	}
}

func TestPluginDirsAreTheOnlySourceUntilReset(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	u.AddProvider("acme/b", "1.0.0", "b")
	mirror, program := unpackedMirror(t, t.TempDir(), u.provider("a"), "a")
	if err := u.open(dir).SetPluginDirs([]string{mirror}); err != nil {
		t.Fatal(err)
	}
	succeeds(t, u.install(dir, Missing, u.provider("a")))
	fails(t, u.install(dir, Missing, u.provider("b")), "not found in "+mirror)
	write(t, program, "changed")
	fails(t, u.install(dir, Missing, u.provider("a")), "none of the checksums")
	if err := u.open(dir).SetPluginDirs(nil); err != nil {
		t.Fatal(err)
	}
	succeeds(t, u.install(dir, Missing, u.provider("b")))
}

func TestBadArchiveInAMirrorIsRefused(t *testing.T) {
	u := newUser(t)
	for want, archive := range map[string][]byte{
		"lead out":        registrytest.Zip(t, map[string]string{"terraform-provider-a": "a", "../../outside": "x"}),
		"no program":      registrytest.Zip(t, map[string]string{"README": "x"}),
		"not a valid zip": []byte("text"),
	} {
		dir := t.TempDir()
		mirror := providerDir(filepath.Join(dir, "terraform.d", "plugins"), u.provider("a"))
		write(t, filepath.Join(mirror, "terraform-provider-a_1.0.0_"+string(ThisPlatform)+".zip"), string(archive))
		fails(t, u.install(dir, Init, u.provider("a")), want)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || leftovers(filepath.Join(u.home, "cache")) != nil {
			t.Errorf("%s: left %v and %v", want, entries, leftovers(filepath.Join(u.home, "cache")))
		}
	}
}

// The reference tools publish, and accept, an "h1:" hash that counts an archive's folder entries.
func TestArchiveWithFolderEntries(t *testing.T) {
	u, a := newUser(t), public(addr.OpenTofuHost)
	archive := registrytest.Zip(t, map[string]string{"terraform-provider-a": "a", "docs/": "", "docs/a": "b"})
	path := filepath.Join(t.TempDir(), "a.zip")
	write(t, path, string(archive))
	listed, _ := dirhash.HashZip(path, dirhash.Hash1)
	base := "/mirror/" + a.String()
	u.Put(base+"/index.json", []byte(`{"versions": {"1.0.0": {}}}`))
	u.Put(base+"/1.0.0.json", fmt.Appendf(nil, `{"archives": {%q: {"url": "a.zip", "hashes": [%q]}}}`, ThisPlatform, listed))
	u.Put(base+"/a.zip", archive)
	u.configure("provider_installation {\n network_mirror { url = %q }\n}", u.URL+"/mirror/")
	for _, lock := range []string{"", fmt.Sprintf("provider %q {\n version = \"1.0.0\"\n hashes = [%q]\n}\n", a, listed)} {
		dir := t.TempDir()
		u.environ = append(u.environ, "TF_PLUGIN_CACHE_DIR="+t.TempDir())
		write(t, filepath.Join(dir, lockfile.Name), lock)
		succeeds(t, u.install(dir, Init, a))
		u.runs(dir, a, "a")
	}
	mirror, r := t.TempDir(), registry.Release{Provider: a, Version: version.Must(version.NewVersion("1.0.0")), Platform: ThisPlatform}
	p := u.open(t.TempDir())
	o, err := p.first(t.Context(), r)
	if err == nil {
		err = p.mirror(t.Context(), o, r, mirror, nil)
	}
	if err != nil || !strings.Contains(read(t, mirror, "1.0.0.json"), listed) {
		t.Errorf("a mirror of it must list %s: %v", listed, err)
	}
}
