//go:build unix

package remote

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"loam/internal/test/registrytest"
)

func TestOCIAddresses(t *testing.T) {
	u := newUser(t)
	oci := u.MockOCI()
	old := oci.Module("m", "v1", map[string]string{"main.tf": "old", "in/main.tf": "inner"})
	notes := oci.Blob("m", "text/plain", []byte("notes"))
	oci.Image("m", "latest", registrytest.ModuleArtifact, notes, oci.Blob("m", "archive/zip", u.zip("new")))
	oci.Module("m.zip", "latest", map[string]string{"main.tf": "no archive"})
	at := "oci://" + u.Host
	u.gives(at+"/m", "new")
	u.gives("oci::"+at+"/m?tag=v1", "old")
	u.gives(at+"/m?digest="+old, "old")
	u.gives(at+"/m//in?tag=v1", "inner")
	u.gives(at+"/m.zip?archive=false", "no archive")
	u.Handle("/page", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Terraform-Get", at+"/m//in?tag=v1") })
	u.gives(u.URL+"/page", "inner")
	for source, want := range map[string]string{
		at + "/m?tag=v2":                      "/m:v2 was not found",
		at + "/m?tag=v1&digest=" + old:        "has digest and tag",
		at + "/m?tag=v1&tag=v1":               "one tag or one digest",
		at + "/m?ref=v1":                      "has ref",
		at + "/m?checksum=sha256:00":          "has checksum",
		at + "/m?tag=":                        "not a valid tag",
		at + "/m?tag=" + old:                  "not a valid tag",
		at + "/m?digest=v1":                   "not a valid digest",
		at + "/m:v1":                          `"?tag="`,
		at + "/m@" + old:                      `"?digest="`,
		at:                                    "a host and a path",
		"oci://me:CANARY@" + u.Host + "/m":    "takes no login",
		"oci::https://" + u.Host + "/m":       `start with "oci://"`,
		u.URL + "/a.zip?checksum=file:oci://": `start with "oci://"`,
	} {
		u.refuses(source, want)
	}
}

func TestOCIRefusesOtherContent(t *testing.T) {
	u := newUser(t)
	oci, at := u.MockOCI(), "oci://"+u.Host+"/m?"
	good := oci.Blob("m", "archive/zip", u.zip("good"))
	huge, nameless := good, good
	huge.Size, nameless.Digest = maxWebBytes+1, "../../x"
	swapped := oci.Zip("m", map[string]string{"main.tf": "swapped"})
	u.Put("/v2/m/blobs/"+swapped.Digest.String(), bytes.Repeat([]byte("x"), int(swapped.Size)))
	const module = registrytest.ModuleArtifact
	oci.Index("m", "index", module, oci.Image("m", "image", "", good))
	oci.Image("m", "two", module, good, swapped)
	oci.Image("m", "tar", module, oci.Blob("m", "application/x-tar", []byte("tar")))
	oci.Image("m", "huge", module, huge)
	oci.Image("m", "nameless", module, nameless)
	oci.Image("m", "swapped", module, swapped)
	oci.Image("m", "wordy", strings.Repeat("x", 4<<20), good)
	oci.Module("m", "slip", map[string]string{"../outside.tf": ""})
	for tag, want := range map[string]string{
		"image": `artifact type ""`, "index": "media type", "two": "but has 2", "tar": "but has 0", "huge": "limit of 512 MiB",
		"nameless": "valid digest", "swapped": "tampered", "wordy": "limit of 4 MiB", "slip": "archive was refused",
	} {
		u.refuses(at+"tag="+tag, want)
	}

	// A digest holds even where the registry's header repeats it over another manifest.
	pinned := oci.Module("m", "pinned", map[string]string{"main.tf": "pinned"})
	oci.Image("m", "other", module, good)
	other := u.Handle("/v2/m/manifests/other", nil)
	u.Handle("/v2/m/manifests/"+pinned, func(w http.ResponseWriter, r *http.Request) { other(claiming{w, pinned}, r) })
	u.refuses(at+"digest="+pinned, "mismatched digest")
}

// claiming answers with a digest of its choice.
type claiming struct {
	http.ResponseWriter
	digest string
}

func (c claiming) Write(p []byte) (int, error) {
	c.Header().Set("Docker-Content-Digest", c.digest)
	return c.ResponseWriter.Write(p)
}

func TestOCIRetriesAndGivesUp(t *testing.T) {
	u := newUser(t)
	u.host = u.host.With("TF_REGISTRY_CLIENT_TIMEOUT", "1").With("TF_REGISTRY_DISCOVERY_RETRY", "1")
	oci, source := u.MockOCI(), "oci://"+u.Host+"/m"
	layer := oci.Blob("m", "archive/zip", u.zip("whole"))
	oci.Image("m", "latest", registrytest.ModuleArtifact, layer)
	blob := "/v2/m/blobs/" + layer.Digest.String()
	whole := u.Handle(blob, nil)
	half := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(layer.Size))
		fmt.Fprint(w, "PK")
		w.(http.Flusher).Flush()
	}
	busy := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }
	for _, first := range []http.HandlerFunc{half, busy} {
		u.Handle(blob, func(w http.ResponseWriter, r *http.Request) { u.Handle(blob, whole); first(w, r) })
		u.gives(source, "whole")
	}
	u.host = u.host.With("TF_REGISTRY_DISCOVERY_RETRY", "0")
	u.Handle(blob, func(w http.ResponseWriter, r *http.Request) { half(w, r); <-r.Context().Done() })
	u.refuses(source, "nothing arrived")
}

// guard makes a path ask for a bearer token.
func (u *user) guard(path, token string) {
	inner := u.Handle(path, nil)
	u.Handle(path, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+token {
			inner(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+u.URL+`/token",service="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"errors": [{"code": "DENIED", "message": %q}]}`, r.Header.Get("Authorization"))
	})
}

func TestOCITokensAndRedirects(t *testing.T) {
	u, store := newUser(t), registrytest.Start(t)
	oci, source := u.MockOCI(), "oci://"+u.Host+"/m"
	layer := oci.Blob("m", "archive/zip", u.zip("private"))
	oci.Image("m", "latest", registrytest.ModuleArtifact, layer)
	blob := "/v2/m/blobs/" + layer.Digest.String()
	var leaked atomic.Bool
	whole := u.Handle(blob, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, store.URL+"/blob?Signature=CANARY&ref=CANARY", http.StatusTemporaryRedirect)
	})
	atStore := func(handler http.HandlerFunc) {
		store.Handle("/blob", func(w http.ResponseWriter, r *http.Request) {
			leaked.CompareAndSwap(false, r.Header.Get("Authorization") != "")
			handler(w, r)
		})
	}
	atStore(whole)
	u.guard(blob, "CANARY-token")
	u.guard("/v2/m/manifests/latest", "CANARY-token")
	u.Handle("/token", func(w http.ResponseWriter, r *http.Request) {
		token := "CANARY-anonymous"
		if _, password, _ := r.BasicAuth(); password == "CANARY" || r.FormValue("refresh_token") == "CANARY" {
			token = "CANARY-token"
		}
		fmt.Fprintf(w, `{"access_token": %q}`, token)
	})
	block := func(body string) { u.write(".tofurc", fmt.Sprintf("oci_credentials %q {\n%s\n}", u.Host, body)) }

	u.write(".docker/config.json", `{"auths": CANARY`)
	u.refuses(source, "no login was found for it ("+u.host.Path(".docker/config.json")+" is not JSON")
	u.write(".docker/config.json", `{"auths": {"`+u.Host+`": {"auth": "MDo=", "identitytoken": "CANARY"}}}`)
	u.gives(source, "private")
	block("access_token = \"CANARY-old\"\nrefresh_token = \"x\"")
	u.refuses(source, "its login is from "+u.host.Path(".tofurc"))
	block("access_token = \"CANARY-token\"\nrefresh_token = \"x\"")
	u.gives(source, "private")

	block(`docker_credentials_helper = "test"`)
	u.refuses(source, `"docker-credential-test": executable file not found`)
	helper := func(script string) { u.write("docker-credential-test", "#!/bin/sh\n"+script) }
	for script, want := range map[string]string{
		"echo credentials not found in native keychain; exit 1": "leaves its login to docker-credential-test",
		"echo the keychain is locked; exit 1":                   "the keychain is locked",
		`echo '{"Secret": "CANARY"}'; exit 1`:                   "exit status 1",
		"set -x; password=CANARY; exit 2":                       "exit status 2",
		"echo CANARY":                                           "JSON object",
	} {
		helper(script)
		u.refuses(source, want)
	}
	u.host = u.host.With("SECRET", "CANARY")
	for _, name := range []string{"<token>", "me"} {
		helper(`echo "$1 $(cat)" >> asked; echo "{\"Username\": \"` + name + `\", \"Secret\": \"$SECRET\"}"`)
		u.gives(source, "private")
	}
	if asked, _ := os.ReadFile(u.host.Path("asked")); string(asked) != strings.Repeat("get "+u.URL+"\n", 2) {
		t.Errorf("in two runs, the helper was asked:\n%s", asked)
	}

	// The store is another port of the same machine, to which Go's own client would send the token.
	atStore(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="store"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	u.refuses(source, "refused access")
	atStore(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
	u.refuses(source, "/blob answered 410")
	atStore(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "short") })
	u.refuses(source, "/blob: mismatch Content-Length")
	if leaked.Load() {
		t.Error("the store was sent a login")
	}
}
