// Package gcs keeps states in Google Cloud Storage. Generation preconditions give the lock and the fencing.
package gcs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"google.golang.org/api/storage/v1"

	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/state/backend/objects"
	"loam/internal/state/backend/retry"
	"loam/internal/state/backend/settings"
)

type config struct {
	host host.Host

	Bucket      string   `arg:"bucket,required" place:""`
	Prefix      string   `arg:"prefix" place:""`
	Credentials string   `arg:"credentials,login" env:"GOOGLE_BACKEND_CREDENTIALS,GOOGLE_CREDENTIALS"`
	AccessToken string   `arg:"access_token,login" env:"GOOGLE_OAUTH_ACCESS_TOKEN"`
	Delegates   []string `arg:"impersonate_service_account_delegates"`
	CustomerKey string   `arg:"encryption_key" env:"GOOGLE_ENCRYPTION_KEY"`
	KMSKey      string   `arg:"kms_encryption_key" env:"GOOGLE_KMS_ENCRYPTION_KEY"`

	Endpoint string `arg:"storage_custom_endpoint" env:"GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT,GOOGLE_STORAGE_CUSTOM_ENDPOINT" place:""`
	Universe string `arg:"universe_domain" env:"GOOGLE_BACKEND_UNIVERSE_DOMAIN,GOOGLE_CLOUD_UNIVERSE_DOMAIN" place:""`

	Impersonate string `arg:"impersonate_service_account"` // or a variable: see findImpersonated
}

// Kind describes the backend "gcs" block.
func Kind() backend.Kind { return settings.Kind("gcs", connect, locate) }

func connect(ctx context.Context, h host.Host, c *config) (backend.Backend, error) {
	c.host, c.Prefix = h, strings.TrimLeft(c.Prefix, "/")
	if c.Prefix != "" && !strings.HasSuffix(c.Prefix, "/") {
		c.Prefix += "/"
	}
	c.findImpersonated()
	keyHeaders, err := c.keyHeaders()
	if err != nil {
		return nil, err
	}
	options, err := c.clientOptions()
	if err != nil {
		return nil, err
	}
	service, err := storage.NewService(context.WithoutCancel(ctx), options...) // tokens are still needed after an interrupt
	if err != nil {
		return nil, err
	}
	return retry.Patient().Wrap(objects.New(h, &bucket{c, service.Objects, keyHeaders})), nil
}

func (c *config) findImpersonated() {
	c.Impersonate = cmp.Or(c.Impersonate,
		c.host.Getenv("GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT"), c.host.Getenv("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"))
}

// keyHeaders returns what each request for an object under a customer-supplied key must carry.
func (c *config) keyHeaders() (http.Header, error) {
	if c.CustomerKey == "" {
		return nil, nil
	} else if c.KMSKey != "" {
		return nil, errors.New("set only one of encryption_key and kms_encryption_key")
	}
	text := c.CustomerKey
	if data, err := settings.ReadFile(c.host, text); err == nil {
		text = string(data)
	}
	key, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(key) != 32 {
		return nil, errors.New("encryption_key (or GOOGLE_ENCRYPTION_KEY) must be 32 bytes in base64, or a file that holds them")
	}
	sum := sha256.Sum256(key)
	return http.Header{
		"X-Goog-Encryption-Algorithm":  {"AES256"},
		"X-Goog-Encryption-Key":        {base64.StdEncoding.EncodeToString(key)},
		"X-Goog-Encryption-Key-Sha256": {base64.StdEncoding.EncodeToString(sum[:])},
	}, nil
}
