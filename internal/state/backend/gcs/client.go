package gcs

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials/impersonate"
	"cloud.google.com/go/auth/httptransport"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"loam/internal/state/backend/network"
	"loam/internal/state/backend/settings"
)

const library = "Google's library"

// universe is never empty, or the library would ask the process.
func (c *config) universe() string { return cmp.Or(c.Universe, "googleapis.com") }

func (c *config) clientOptions() ([]option.ClientOption, error) {
	options := []option.ClientOption{option.WithTelemetryDisabled(), option.WithUniverseDomain(c.universe())}
	if c.Endpoint != "" {
		options = append(options, option.WithEndpoint(c.Endpoint))
	} else if emulator := c.host.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" { // as Google's own clients do
		if !strings.Contains(emulator, "://") {
			emulator = "http://" + emulator
		}
		anonymous := option.WithHTTPClient(&http.Client{Transport: network.Transport(c.host)})
		return append(options, option.WithEndpoint(strings.TrimSuffix(emulator, "/")+"/storage/v1/"), anonymous), nil
	}
	plain, err := c.plainClient()
	if err != nil {
		return nil, err
	}
	identity, err := c.actingAs(plain, storage.DevstorageReadWriteScope)
	if err != nil {
		return nil, err
	} else if plain == nil {
		return append(options, option.WithAuthCredentials(identity)), nil
	}
	client, err := c.signedIn(plain, identity)
	return append(options, option.WithHTTPClient(client)), err
}

// actingAs returns the identity, or the account that it impersonates within the scope.
func (c *config) actingAs(plain *http.Client, scope string) (*auth.Credentials, error) {
	identity, err := c.identity(plain)
	if err == nil && c.Impersonate != "" {
		identity, err = c.impersonate(plain, identity, scope)
	}
	if err != nil {
		return nil, fmt.Errorf("no valid Google credentials were found: %w", err)
	}
	return identity, nil
}

// plainClient is nil where the library's own client serves the host too. Only that one presents a client certificate.
func (c *config) plainClient() (*http.Client, error) {
	err := settings.SameAsProcess(c.host, library, "GOOGLE_CLOUD_QUOTA_PROJECT", "GOOGLE_AUTH_TRUST_BOUNDARY_ENABLED",
		"GOOGLE_API_USE_CLIENT_CERTIFICATE", "GOOGLE_API_CERTIFICATE_CONFIG", "GOOGLE_API_USE_MTLS_ENDPOINT", "GOOGLE_API_USE_MTLS")
	if err != nil {
		return nil, err
	}
	differs := network.SameAsProcess(c.host, library+", with a client certificate,")
	if needsOwn, _ := strconv.ParseBool(c.host.Getenv("GOOGLE_API_USE_CLIENT_CERTIFICATE")); differs == nil || needsOwn {
		return nil, differs
	}
	return &http.Client{Transport: network.Transport(c.host)}, nil
}

func (c *config) signedIn(plain *http.Client, identity *auth.Credentials) (*http.Client, error) {
	return httptransport.NewClient(&httptransport.Options{
		BaseRoundTripper: plain.Transport, Credentials: identity, UniverseDomain: c.universe(), DisableTelemetry: true,
		Headers: http.Header{}, // the quota project is added only to a map that exists
	})
}

func (c *config) impersonate(plain *http.Client, identity *auth.Credentials, scope string) (_ *auth.Credentials, err error) {
	options := &impersonate.CredentialsOptions{
		Credentials: identity, TargetPrincipal: c.Impersonate, Delegates: c.Delegates,
		Scopes: []string{scope}, UniverseDomain: c.Universe,
	}
	if plain != nil {
		options.Client, err = c.signedIn(plain, identity)
	}
	if err != nil {
		return nil, err
	}
	return impersonate.NewCredentials(options)
}
