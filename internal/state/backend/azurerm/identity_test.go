package azurerm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
)

// fakeCloud answers for Entra ID, Resource Manager and the blob service, without any socket.
type fakeCloud struct{ stored string }

func (c *fakeCloud) Do(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	switch path, bearer := r.URL.Path, r.Header.Get("Authorization"); {
	case path == "/metadata/endpoints":
		fmt.Fprint(w, `{"resourceManager": "https://arm.test/", "authentication": {"loginEndpoint": "https://login.test/"}, "suffixes": {"storage": "test"}}`)
	case strings.HasSuffix(path, "/openid-configuration"):
		fmt.Fprint(w, `{"token_endpoint": "https://login.test/t/token", "authorization_endpoint": "https://login.test/t/authorize", "issuer": "https://login.test/t/v2.0"}`)
	case path == "/t/token":
		fmt.Fprintf(w, `{"access_token": "for-%s", "expires_in": 3600}`, r.FormValue("client_secret")+r.FormValue("client_assertion"))
	case path == "/managed":
		fmt.Fprint(w, `{"access_token": "managed", "expires_on": "99999999999"}`)
	case path == "/oidc" && bearer == "Bearer job" && r.Method == http.MethodPost:
		fmt.Fprintf(w, `{"oidcToken": %q}`, r.URL.Query().Get("serviceConnectionId"))
	case path == "/oidc" && bearer == "Bearer job":
		fmt.Fprint(w, `{"value": "github"}`)
	case strings.HasSuffix(path, "/storageAccounts/loam/listKeys") && bearer == "Bearer for-s":
		fmt.Fprint(w, `{"keys": [{"value": "a2V5", "permissions": "FULL"}]}`)
	case strings.HasSuffix(path, "/storageAccounts/loam") && bearer == "Bearer for-s":
		fmt.Fprint(w, `{"properties": {"primaryEndpoints": {"blob": "https://zone.test/"}}}`)
	case path == "/states/k":
		c.stored = r.URL.String() + " " + bearer
		w.WriteHeader(http.StatusCreated)
	default:
		http.Error(w, r.URL.String(), http.StatusForbidden)
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

// fakeCLI is signed in to the tenant t, and like Cloud Shell refuses to have it named.
const fakeCLI = `#!/bin/sh
case "$*" in
"account show"*) echo t; exit ;;
*"--tenant t"*) exit 1 ;;
*"--tenant other"*) token=other ;;
*--subscription*) token=sub ;;
*) token=own ;;
esac
echo '{"accessToken": "cli-'$token'", "expires_on": 99999999999}'
`

func TestSignIn(t *testing.T) {
	config := servers.Config{Settings: servers.Texts("storage_account_name", "loam", "container_name", "states", "key", "k", "metadata_host", "arm.test",
		"tenant_id", "t", "client_id", "c", "subscription_id", "sub", "resource_group_name", "group", "use_azuread_auth", "true")}
	pipeline := servers.Texts("use_oidc", "true", "oidc_request_url", "https://ci.test/oidc", "oidc_request_token", "job")
	t.Setenv("IDENTITY_ENDPOINT", "https://identity.test/managed")
	t.Setenv("IDENTITY_HEADER", "h")
	cases := map[string]servers.Config{
		"https://loam.blob.test/states/k?sig=a%2Bb&sv=1": config.With(servers.Texts("sas_token", "?sv=1&sig=a%2Bb")),

		"Bearer for-s":      config.With(servers.Texts("client_secret", "s")),
		"Bearer for-given":  config.With(servers.Texts("use_oidc", "true", "oidc_token", "given")),
		"Bearer for-github": config.With(pipeline),
		"Bearer for-ado":    config.With(pipeline).With(servers.Texts("ado_pipeline_service_connection_id", "ado")),
		"Bearer managed":    config.With(servers.Texts("use_msi", "true")),
		"SharedKey loam:":   config.With(servers.Texts("client_secret", "s", "use_azuread_auth", "false")),
		"https://zone.test": config.With(servers.Texts("client_secret", "s", "lookup_blob_endpoint", "true")),
	}
	if dir := t.TempDir(); runtime.GOOS != "windows" {
		backendtest.OK(t, os.WriteFile(filepath.Join(dir, "az"), []byte(fakeCLI), 0o755))
		t.Setenv("PATH", dir)
		cases["Bearer cli-own"] = config
		cases["Bearer cli-other"] = config.With(servers.Texts("tenant_id", "other"))
		cases["Bearer cli-sub"] = config.With(servers.Texts("tenant_id", ""))
	}
	cloud := &fakeCloud{}
	for want, config := range cases {
		if err := backendtest.Open(t, kindOver(cloud), config).Write(t.Context(), []byte("a")); err != nil || !strings.Contains(cloud.stored, want) {
			t.Errorf("the request lacks %q: %s (%v)", want, cloud.stored, err)
		}
	}
	for _, name := range []string{"access_key", "sas_token", "endpoint", "msi_endpoint"} {
		_, err := config.With(servers.Texts(name, backendtest.Secret)).Connect(t, kindOver(cloud))
		backendtest.Explains(t, err, name)
	}
	_, err := backendtest.Open(t, kindOver(cloud), config.With(servers.Texts("key", "other", "sas_token", "sig="+backendtest.Secret))).Read(t.Context())
	backendtest.Explains(t, err, "403")
}
