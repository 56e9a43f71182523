package gcs

import (
	"context"

	"google.golang.org/api/storage/v1"

	"loam/internal/host"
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
