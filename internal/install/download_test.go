package install

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"loam/internal/addr"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
	"loam/internal/test/registrytest"
)

// describe edits the document that describes a release.
func describe(u *user, r registrytest.Release, edit func(string) string) {
	response, err := u.Client().Get(u.URL + r.Download)
	if err != nil {
		u.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	u.Put(r.Download, []byte(edit(string(text))))
}

func TestPublicProviderWithoutAKeyPassesUnlessEnforced(t *testing.T) {
	u := newUser(t)
	withoutKeys := func(text string) string { return strings.Replace(text, "signing_keys", "other", 1) }
	describe(u, u.AddProvider("acme/a", "1.0.0", "a"), withoutKeys)
	succeeds(t, u.install(t.TempDir(), Init, public(addr.OpenTofuHost)))
	u.environ = append(u.environ, "OPENTOFU_ENFORCE_GPG_VALIDATION=true")
	fails(t, u.install(t.TempDir(), Init, public(addr.OpenTofuHost)), "no signing key")
}

func TestFailedDownloadLeavesNothing(t *testing.T) {
	type release = registrytest.Release
	for name, c := range map[string]struct {
		spoil func(*user, release)
		want  string
	}{
		"tampered archive": {func(u *user, r release) {
			u.Put(r.Archive, registrytest.Zip(u.t, map[string]string{"terraform-provider-a": "evil"}))
		}, "tampered"},
		"tampered checksum list": {func(u *user, r release) { u.Put(r.Sums, []byte("0 x\n")) }, "signature"},
		"garbled signature":      {func(u *user, r release) { u.Put(r.Signature, []byte("x")) }, "signature"},
		"missing signature":      {func(u *user, r release) { u.Handle(r.Signature, nil) }, "cannot be verified"},
		"no key": {func(u *user, r release) {
			describe(u, r, func(text string) string { return strings.Replace(text, "signing_keys", "other", 1) })
		}, "no signing key"},
		"unlisted checksum": {func(u *user, r release) {
			describe(u, r, func(text string) string { return strings.Replace(text, `"shasum":"`, `"shasum":"0`, 1) })
		}, "not the one in the release's checksum list"},
		"signed link to nothing": {func(u *user, r release) {
			describe(u, r, func(text string) string {
				return strings.Replace(text, `.zip","filename`, `.gone?sig=CANARY","filename`, 1)
			})
		}, "not found"},
		"registry down": {func(u *user, _ release) { u.Close() }, "could not reach"},
		"registry failing": {func(u *user, r release) {
			u.Handle(r.Download, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		}, "502 Bad Gateway"},
		"page in place of JSON": {func(u *user, r release) { u.Put(r.Download, []byte("<html>")) }, "did not answer with the JSON"},
		"stalled archive": {func(u *user, r release) {
			u.environ = append(u.environ, "TF_REGISTRY_CLIENT_TIMEOUT=1", "TF_REGISTRY_DISCOVERY_RETRY=0")
			u.Handle(r.Archive, func(w http.ResponseWriter, request *http.Request) {
				w.(http.Flusher).Flush()
				<-request.Context().Done()
			})
		}, "broke off"},
		"wrong token": {func(u *user, _ release) {
			u.RequireToken("right")
			u.configure(`credentials %q { token = "CANARY" }`, u.Host)
		}, "loam login"},
	} {
		t.Run(name, func(t *testing.T) {
			u, dir := newUser(t), t.TempDir()
			c.spoil(u, u.AddProvider("acme/a", "1.0.0", "good"))
			fails(t, u.install(dir, Init, u.provider("a")), c.want)
			if left := append(leftovers(dir), leftovers(filepath.Join(u.home, "cache"))...); left != nil {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestDownloadIsRetriedAndThenCached(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	u.environ = append(u.environ, "TF_REGISTRY_DISCOVERY_RETRY=2")
	u.RequireToken("secret")
	u.configure(`credentials %q { token = "secret" }`, u.Host)
	archive := u.AddProvider("acme/a", "1.0.0", "a").Archive
	var attempts atomic.Int32
	serve := u.Handle(archive, nil)
	u.Handle(archive, func(w http.ResponseWriter, r *http.Request) {
		switch attempts.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			w.Header().Set("Content-Length", "1000")
			_, _ = w.Write([]byte("cut short"))
		default:
			serve(w, r)
		}
	})
	succeeds(t, u.install(dir, Init, u.provider("a")))

	u.Close()
	clone := t.TempDir()
	write(t, filepath.Join(clone, lockfile.Name), lockText(t, dir))
	succeeds(t, u.install(clone, Init, u.provider("a")))
	u.runs(clone, u.provider("a"), "a")
}

func TestLockFileOfTerraformsOwnBuild(t *testing.T) {
	u, theirs, ours := newUser(t), t.TempDir(), t.TempDir()
	a := public(addr.TerraformHost)
	u.AddProvider("acme/a", "1.0.0", "OpenTofu's build")
	unpackedMirror(t, filepath.Join(theirs, "terraform.d", "plugins"), a, "Terraform's build")
	succeeds(t, u.install(theirs, Init, a))
	u.runs(theirs, a, "Terraform's build")

	write(t, filepath.Join(ours, lockfile.Name), lockText(t, theirs))
	fails(t, u.install(ours, Init, a), "written by Terraform")
	u.AddProvider("acme/a", "1.1.0", "newer")
	_, diags := u.open(ours).Lock(t.Context(), Needs{a: nil}, []registry.Platform{ThisPlatform})
	succeeds(t, diags)
	succeeds(t, u.install(ours, ReadOnly, a))
	u.runs(ours, a, "OpenTofu's build")

	write(t, filepath.Join(theirs, lockfile.Name), lockText(t, ours))
	u.runs(theirs, a, "Terraform's build")
}
