//go:build unix

package gcs

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"loam/internal/host"
	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
)

func TestTheHostsIdentityAndProxyAreUsed(t *testing.T) {
	var last string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		last = r.Host + " " + r.Header.Get("Authorization") + " " + r.Header.Get("X-Goog-User-Project")
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "for-%s", "expires_in": 3600}`, r.FormValue("subject_token"))
	}))
	defer proxy.Close()
	federated := func(source string) string {
		return `{"type": "external_account", "audience": "a", "subject_token_type": "jwt", "token_url": "http://tokens.test/",
			"quota_project_id": "billed", "credential_source": ` + source + `}`
	}
	const wellKnown = ".config/gcloud/application_default_credentials.json"
	config := servers.Config{
		Settings: servers.Texts("bucket", "b", "storage_custom_endpoint", "http://storage.test/storage/v1/"),
		Env:      []string{"HTTP_PROXY=" + proxy.URL},
		Dir: backendtest.Folder(t, map[string]string{
			wellKnown: federated(`{"file": "a"}`), "named.json": federated(`{"file": "b"}`), "a": "home", "b": "named",
		}),
	}
	backendtest.Poison(t, "GOOGLE_OAUTH_ACCESS_TOKEN", "GOOGLE_CREDENTIALS", defaultFileVariable, "GOOGLE_CLOUD_UNIVERSE_DOMAIN",
		"STORAGE_EMULATOR_HOST", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "AWS_ACCESS_KEY_ID")
	for variable, want := range map[string]string{
		"":                                    "storage.test Bearer for-home billed",
		defaultFileVariable + "=named.json":   "storage.test Bearer for-named billed",
		"GOOGLE_CREDENTIALS=~/named.json":     "storage.test Bearer for-named billed",
		"GOOGLE_OAUTH_ACCESS_TOKEN=the-hosts": "storage.test Bearer the-hosts ",
	} {
		project := config
		project.Env = append(strings.Fields(variable), config.Env...)
		backendtest.OK(t, backendtest.Open(t, Kind(), project).Write(t.Context(), []byte("a")))
		if last != want {
			t.Errorf("with %s, got %q", variable, last)
		}
	}
	for variable, want := range map[string]string{
		"HOME=" + t.TempDir():                    "reads " + defaultFileVariable,
		"GOOGLE_CLOUD_QUOTA_PROJECT=other":       "reads GOOGLE_CLOUD_QUOTA_PROJECT",
		defaultFileVariable + "=hunter2":         defaultFileVariable + " is not the path",
		"GOOGLE_API_USE_CLIENT_CERTIFICATE=true": "reads GOOGLE_API_USE_CLIENT_CERTIFICATE",

		"GOOGLE_CREDENTIALS=" + federated(`{"environment_id": "aws1"}`):         "reads AWS_ACCESS_KEY_ID",
		"GOOGLE_CREDENTIALS=" + federated(`{"executable": {"command": "./a"}}`): "with executable, reads",
	} {
		_, err := config.Connect(t, Kind(), variable)
		backendtest.Explains(t, err, want)
	}
	t.Setenv(defaultFileVariable, "")
	t.Setenv("HOME", config.Dir)
	_, err := config.Connect(t, Kind(), "HOME="+t.TempDir())
	backendtest.Explains(t, err, "reads HOME")
}

func TestSignInTakesTheHostsVariablesButNotTheBackends(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"name": "found"}`) }))
	defer server.Close()
	backendtest.Poison(t, defaultFileVariable, "STORAGE_EMULATOR_HOST")
	h := host.New(t.TempDir(), []string{"STORAGE_EMULATOR_HOST=" + server.URL, "GOOGLE_STORAGE_CUSTOM_ENDPOINT=" + backendtest.Poisoned})
	objects, err := SignIn(t.Context(), h)
	backendtest.OK(t, err)
	if found, err := objects.Get("b", "k").Do(); err != nil || found.Name != "found" {
		t.Errorf("got %v, %v", found, err)
	}
}

// iam answers for the service that hands out another account's token, without any socket.
type iam struct{}

func (iam) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	fmt.Fprintf(w, `{"accessToken": %q, "expireTime": "2999-01-01T00:00:00Z"}`, path.Base(r.URL.Path)+" by "+r.Header.Get("Authorization"))
	return w.Result(), nil
}

func TestImpersonationGoesThroughTheHostsClient(t *testing.T) {
	c, plain := &config{AccessToken: "own", Impersonate: "other"}, &http.Client{Transport: iam{}}
	identity, err := c.identity(plain)
	backendtest.OK(t, err)
	identity, err = c.impersonate(plain, identity, "scope")
	backendtest.OK(t, err)
	if token, err := identity.Token(t.Context()); err != nil || token.Value != "other:generateAccessToken by Bearer own" {
		t.Errorf("got %v, %v", token, err)
	}
}
