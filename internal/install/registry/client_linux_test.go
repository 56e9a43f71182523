package registry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"loam/internal/host"
	"loam/internal/install/cliconfig"
	"loam/internal/test/registrytest"
)

func TestTheHostsProxyAndAuthoritiesAreUsed(t *testing.T) {
	server := registrytest.Start(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied ", r.Host) }))
	defer proxy.Close()
	dir, file := filepath.Split(server.CertFile)
	config, _ := cliconfig.Load(host.New(dir, []string{"SSL_CERT_FILE=" + file, "SSL_CERT_DIR=.", "HTTP_PROXY=" + proxy.URL}), "")
	client := NewClient(config, nil).HTTP()
	answers := map[string]string{server.Put("/a", []byte("trusted")): "trusted", "http://a.localhost": "proxied a.localhost"}
	for location, want := range answers {
		response, err := client.Get(location)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
