package gcs

import (
	"context"
	"net/http"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/storage/v1"

	"loam/internal/host"
	"loam/internal/state/backend/network"
	"loam/internal/state/backend/settings"
)

// SignIn reaches objects other than states, with GOOGLE_OAUTH_ACCESS_TOKEN or else the application default credentials.
// The variables that only the backend documents do not count.
func SignIn(ctx context.Context, h host.Host) (*storage.ObjectsService, error) {
	c := &config{host: h, AccessToken: h.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"), Universe: h.Getenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN")}
	options, err := c.clientOptions()
	if err != nil {
		return nil, err
	}
	service, err := storage.NewService(ctx, options...)
	if err != nil {
		return nil, err
	}
	return service.Objects, nil
}

// SignInArguments lists the backend's arguments that say how to reach Google, and not where the state is.
func SignInArguments() []string {
	return settings.ArgumentsBut[config]("prefix", "encryption_key", "kms_encryption_key", "storage_custom_endpoint")
}

// Client signs in to another service of Google, from any of SignInArguments. It also returns the domain of the services.
func Client(h host.Host, scope string, arguments map[string]cty.Value) (client *http.Client, domain string, err error) {
	c, err := settings.Borrow[config](h.With("GOOGLE_BACKEND_CREDENTIALS", ""), arguments) // as in OpenTofu, those are for the state alone
	if err != nil {
		return nil, "", err
	}
	c.host = h
	c.findImpersonated()
	plain, err := c.plainClient()
	if err != nil {
		return nil, "", err
	}
	identity, err := c.actingAs(plain, scope)
	if err != nil {
		return nil, "", err
	}
	client, err = c.signedIn(&http.Client{Transport: network.Transport(h)}, identity)
	return client, c.universe(), err
}
