package install

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/install/registry"
	"loam/internal/test/registrytest"
)

// ociMirror makes the user's server the mirror of the namespace acme under either public host, before the other methods.
func (u *user) ociMirror(others string) *registrytest.OCI {
	u.configure("provider_installation {\noci_mirror {\nrepository_template = \"%s/m/${type}\"\ninclude = [\"acme/*\"]\n}\n%s\n}",
		u.Host, others)
	return u.MockOCI()
}

func TestOCIMirrorReadsEveryPageOfTags(t *testing.T) {
	u := newUser(t)
	oci, provider := u.ociMirror(""), public(addr.OpenTofuHost)
	for _, version := range []string{"1.0.0", "1.1.0", "1.1.0+a", "1.1.0+b"} {
		oci.Provider("m/a", version, version)
	}
	u.Handle("/v2/m/a/tags/list", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</second/tags/list>; rel="next"`)
		fmt.Fprint(w, `{"tags": ["1.0.0", "latest", "v2.0.0", "3.0", "04.0.0"]}`)
	})
	fails(t, u.install(t.TempDir(), Init, provider), "/second/tags/list answered 404")
	u.PutJSON("/second/tags/list", registrytest.Object{"tags": []string{"1.1.0", "1.1.0_a", "1.1.0_b", "5.0.0-rc1"}})
	for constraint, want := range map[string]string{
		"": "1.1.0+b", "1.1.0": "1.1.0", "1.1.0+a": "1.1.0+a", "!= 1.1.0+b": "1.1.0+a", "< 1.1": "1.0.0",
	} {
		dir := t.TempDir()
		succeeds(t, u.install(dir, Init, provider, constraint))
		u.runs(dir, provider, want)
	}
	fails(t, u.install(t.TempDir(), Init, provider, "1.1.0+c"), "none of its releases")
}

func TestOCIMirrorAmongOtherMethods(t *testing.T) {
	u := newUser(t)
	oci, provider := u.ociMirror("direct {}"), public(addr.OpenTofuHost)
	u.AddProvider("acme/a", "1.0.0", "registry")
	fromRegistry := t.TempDir()
	succeeds(t, u.install(fromRegistry, Init, provider))
	u.runs(fromRegistry, provider, "registry")

	layer := oci.Zip("m/a", map[string]string{"terraform-provider-a": "mirror"})
	oci.Index("m/a", "1.0.0", registrytest.ProviderArtifact, oci.Target("m/a", string(ThisPlatform), layer))
	if got := u.open(t.TempDir()).Hosts(t.Context(), nil)(public("")); got != provider {
		t.Errorf("a source without a host became %s", got)
	}
	for range 2 {
		dir := t.TempDir()
		if diags := u.install(dir, Init, provider); len(diags) != 1 || diags[0].Summary != "Checksums cover only this platform" {
			t.Error(diags)
		}
		u.runs(dir, provider, "mirror")
	}
	if hits := u.Hits(layer.Digest.String()); hits != 1 {
		t.Errorf("two projects took %d downloads", hits)
	}

	// The mirror's build is not the locked one.
	u.environ = append(u.environ, "TF_PLUGIN_CACHE_DIR="+t.TempDir())
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".terraform.lock.hcl"), lockText(t, fromRegistry))
	u.ociMirror("")
	fails(t, u.install(dir, Init, provider), "matches none of the checksums")
	u.ociMirror("direct {}")
	succeeds(t, u.install(dir, Init, provider))
	u.runs(dir, provider, "registry")
}

func TestOCIMirrorRefusesOtherContent(t *testing.T) {
	u := newUser(t)
	oci, provider, here := u.ociMirror(""), public(addr.OpenTofuHost), string(ThisPlatform)
	fails(t, u.install(t.TempDir(), Init, provider), "not found in "+u.Host+"/m/a")
	layer := oci.Zip("m/a", map[string]string{"terraform-provider-a": "a"})
	good, huge, swapped := oci.Target("m/a", here, layer), layer, oci.Zip("m/a", map[string]string{"terraform-provider-a": "b"})
	huge.Size = 3 << 30
	u.Put("/v2/m/a/blobs/"+swapped.Digest.String(), []byte(strings.Repeat("x", int(swapped.Size))))
	untyped, absent := good, good
	untyped.ArtifactType, absent.Digest = "", layer.Digest
	const index = registrytest.ProviderArtifact
	oci.Index("m/a", "1.0.0", "", good)
	oci.Image("m/a", "2.0.0", index, layer)
	oci.Index("m/a", "3.0.0", index, good, good)
	oci.Index("m/a", "4.0.0", index, untyped)
	oci.Index("m/a", "5.0.0", index, oci.Target("m/a", registrytest.OtherPlatform, layer))
	oci.Index("m/a", "6.0.0", index, absent)
	oci.Index("m/a", "7.0.0", index, oci.Target("m/a", here, huge))
	oci.Index("m/a", "8.0.0", index, oci.Target("m/a", here, swapped))
	oci.Index("m/a", "9.0.0", index, oci.Target("m/a", here, oci.Zip("m/a", map[string]string{"../terraform-provider-a": "a"})))
	for i, want := range []string{
		`artifact type ""`, "media type", "but lists 2", "but lists 0", "no package for " + here,
		layer.Digest.String() + " was not found", "limit of 2048 MiB", "tampered", "archive was refused",
	} {
		dir := t.TempDir()
		fails(t, u.install(dir, Init, provider, fmt.Sprint(i+1)), want)
		if left := append(leftovers(dir), leftovers(filepath.Join(u.home, "cache"))...); left != nil {
			t.Errorf("%s: left %v", want, left)
		}
	}
}

func TestMirrorForOpenTofuServesAStateOfTerraforms(t *testing.T) {
	u := newUser(t)
	stored := public(addr.TerraformHost)
	u.AddProvider("acme/a", "1.0.0", "registry")
	oci := u.MockOCI()
	layer := oci.Zip("m/a", map[string]string{"terraform-provider-a": "oci"})
	oci.Index("m/a", "1.0.0", registrytest.ProviderArtifact, oci.Target("m/a", string(ThisPlatform), layer))
	forTofu, _ := unpackedMirror(t, t.TempDir(), twin(stored), "tofu's")
	forTerraform, _ := unpackedMirror(t, t.TempDir(), stored, "terraform's")
	const only = `["registry.opentofu.org/acme/*"]`
	ociMirror := fmt.Sprintf("oci_mirror { repository_template = \"%s/m/${type}\", include = %s }\n", u.Host, only)
	folder := func(path string) string { return fmt.Sprintf("filesystem_mirror { path = %q }\n", path) }
	fenced := ociMirror + "direct { exclude = " + only + " }"
	configure := func(methods string) { u.configure("provider_installation {\n%s\n}", methods) }
	for methods, want := range map[string]string{
		ociMirror:                              "oci",
		fenced:                                 "oci",
		folder(forTofu):                        "tofu's",
		folder(forTofu) + folder(forTerraform): "terraform's",
		folder(forTofu) + "direct {}":          "registry",
	} {
		configure(methods)
		dir := t.TempDir()
		succeeds(t, u.install(dir, Init, stored))
		u.runs(dir, stored, want)
		if _, diags := u.open(dir).Lock(t.Context(), Needs{stored: nil}, []registry.Platform{ThisPlatform}); diags.HasErrors() {
			t.Errorf("%s: %v", methods, diags)
		}
		if text := lockText(t, dir); strings.Contains(text, addr.OpenTofuHost) {
			t.Errorf("%s locks another host than the state's:\n%s", methods, text)
		}
	}
	configure(fenced)
	u.Handle("/v2/m/a/tags/list", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	fails(t, u.install(t.TempDir(), Init, stored), "refused access")
}
