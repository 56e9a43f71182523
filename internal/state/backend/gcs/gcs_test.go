package gcs

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
)

func TestContract(t *testing.T) {
	backendtest.Run(t, backendtest.Subject{New: backendtest.Fresh(Kind(), servers.GCS(t)), Conditional: true, Heals: true})
}

func TestCredentialsAndKeysReachTheRequest(t *testing.T) {
	var last *http.Request
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		last = r
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "exchanged", "expires_in": 3600, "token_type": "Bearer"}`)
	}))
	defer server.Close()
	config := servers.Config{Settings: servers.Texts("bucket", "b", "access_token", "given",
		"storage_custom_endpoint", server.URL+"/storage/v1/b")}
	federated, _ := json.Marshal(map[string]any{"type": "external_account", "audience": "a", "subject_token_type": "jwt",
		"token_url": server.URL, "credential_source": map[string]string{"url": server.URL}})
	key := strings.Repeat("A", 43) + "="
	for want, settings := range map[string]servers.Settings{
		"Bearer given":                  nil,
		"Bearer exchanged":              servers.Texts("access_token", "", "credentials", string(federated)),
		"X-Goog-Encryption-Key:[" + key: servers.Texts("encryption_key", key),
		"kmsKeyName=k1":                 servers.Texts("kms_encryption_key", "k1"),
	} {
		backendtest.OK(t, backendtest.Open(t, Kind(), config.With(settings)).Write(t.Context(), []byte("a")))
		if got := fmt.Sprint(last.URL, last.Header); !strings.Contains(got, want) {
			t.Errorf("the request lacks %q: %s", want, got)
		}
	}
	for _, name := range []string{"credentials", "encryption_key"} {
		_, err := config.With(servers.Texts("access_token", "", name, "{"+backendtest.Secret)).Connect(t, Kind())
		backendtest.Explains(t, err, name)
	}
}
