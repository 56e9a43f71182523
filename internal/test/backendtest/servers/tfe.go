package servers

import (
	"crypto/tls"
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/backendtest/tfe"
)

// TFE serves the fake of HCP Terraform, and returns the environment that leads a program there, on a system that honours SSL_CERT_FILE.
// Its proxy leads nowhere else, so no default can take a test to a real host.
func TFE(t testing.TB, service *tfe.Service) []string {
	certificate, file := selfSigned(t, tfe.Host, tfe.BlobHost)
	server := httptest.NewUnstartedServer(service)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // a client may end during a handshake
	server.StartTLS()
	t.Cleanup(server.Close)
	return []string{
		"HTTPS_PROXY=" + tunnel(t, server.Listener.Addr().String()), "SSL_CERT_FILE=" + file, "SSL_CERT_DIR=" + t.TempDir(),
		"TF_TOKEN_tfe_test=" + tfe.Owner,
	}
}

// Cloud keeps each state in the workspace "app" of an organization of its own.
func Cloud(t testing.TB) Server {
	env := TFE(t, tfe.New(tfe.Options{}))
	return func(name string) Config {
		settings := Texts("hostname", tfe.Host, "organization", name)
		settings["workspaces"] = cty.ObjectVal(Texts("name", "app"))
		return Config{Type: "cloud", Settings: settings, Env: env}
	}
}
