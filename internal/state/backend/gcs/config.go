// Package gcs keeps states in Google Cloud Storage. Generation preconditions give the lock and the fencing.
package gcs

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/impersonate"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/state/backend/objects"
	"loam/internal/state/backend/retry"
	"loam/internal/state/backend/settings"
)

type config struct {
	Bucket      string   `arg:"bucket,required"`
	Prefix      string   `arg:"prefix"`
	Credentials string   `arg:"credentials,login" env:"GOOGLE_BACKEND_CREDENTIALS,GOOGLE_CREDENTIALS"`
	AccessToken string   `arg:"access_token,login" env:"GOOGLE_OAUTH_ACCESS_TOKEN"`
	Impersonate string   `arg:"impersonate_service_account" env:"GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT,GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"`
	Delegates   []string `arg:"impersonate_service_account_delegates"`
	CustomerKey string   `arg:"encryption_key" env:"GOOGLE_ENCRYPTION_KEY"`
	KMSKey      string   `arg:"kms_encryption_key" env:"GOOGLE_KMS_ENCRYPTION_KEY"`
	Endpoint    string   `arg:"storage_custom_endpoint" env:"GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT,GOOGLE_STORAGE_CUSTOM_ENDPOINT"`
	Universe    string   `arg:"universe_domain" env:"GOOGLE_BACKEND_UNIVERSE_DOMAIN,GOOGLE_CLOUD_UNIVERSE_DOMAIN"`
}

// Kind describes the backend "gcs" block.
func Kind() backend.Kind { return settings.Kind("gcs", connect) }

func connect(ctx context.Context, h host.Host, c *config) (backend.Backend, error) {
	if c.Prefix = strings.TrimLeft(c.Prefix, "/"); c.Prefix != "" && !strings.HasSuffix(c.Prefix, "/") {
		c.Prefix += "/"
	}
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

// keyHeaders returns what each request for an object under a customer-supplied key must carry.
func (c *config) keyHeaders() (http.Header, error) {
	if c.CustomerKey == "" {
		return nil, nil
	} else if c.KMSKey != "" {
		return nil, errors.New("set only one of encryption_key and kms_encryption_key")
	}
	text := c.CustomerKey
	if data, err := os.ReadFile(settings.Path(text)); err == nil {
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

func (c *config) clientOptions() ([]option.ClientOption, error) {
	options := []option.ClientOption{option.WithTelemetryDisabled()}
	if c.Universe != "" {
		options = append(options, option.WithUniverseDomain(c.Universe))
	}
	if c.Endpoint != "" {
		options = append(options, option.WithEndpoint(c.Endpoint))
	} else if host := os.Getenv("STORAGE_EMULATOR_HOST"); host != "" { // as Google's own clients do
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		return append(options, option.WithEndpoint(strings.TrimSuffix(host, "/")+"/storage/v1/"), option.WithoutAuthentication()), nil
	}
	identity, err := c.identity()
	if err == nil && c.Impersonate != "" {
		identity, err = impersonate.NewCredentials(&impersonate.CredentialsOptions{Credentials: identity,
			TargetPrincipal: c.Impersonate, Delegates: c.Delegates, Scopes: []string{storage.DevstorageReadWriteScope}, UniverseDomain: c.Universe})
	}
	if err != nil {
		return nil, fmt.Errorf("no valid Google credentials were found: %w", err)
	}
	return append(options, option.WithAuthCredentials(identity)), nil
}

func (c *config) identity() (*auth.Credentials, error) {
	detect := &credentials.DetectOptions{Scopes: []string{storage.CloudPlatformScope}, UniverseDomain: c.Universe}
	if c.AccessToken != "" {
		universe := auth.CredentialsPropertyFunc(func(context.Context) (string, error) { return c.Universe, nil })
		return auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: fixedToken(strings.TrimSpace(c.AccessToken)), UniverseDomainProvider: universe}), nil
	} else if c.Credentials == "" {
		return credentials.DetectDefault(detect)
	}
	data, err := os.ReadFile(settings.Path(c.Credentials))
	if err != nil { // which would quote the text, and that may be the key itself
		data = []byte(c.Credentials)
	}
	var file struct{ Type credentials.CredType }
	if json.Unmarshal(data, &file) != nil {
		return nil, errors.New("credentials (or GOOGLE_CREDENTIALS) is neither JSON nor the path of a readable JSON file")
	}
	return credentials.NewCredentialsFromJSON(file.Type, data, detect)
}

type fixedToken string

func (t fixedToken) Token(context.Context) (*auth.Token, error) {
	return &auth.Token{Value: string(t), Type: "Bearer"}, nil
}
