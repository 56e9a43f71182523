package gcs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"google.golang.org/api/storage/v1"

	"loam/internal/state/backend/network"
	"loam/internal/state/backend/settings"
)

const defaultFileVariable = "GOOGLE_APPLICATION_CREDENTIALS"

// identity takes the block's token or credentials, or else Google's application default credentials.
func (c *config) identity(plain *http.Client) (*auth.Credentials, error) {
	options := &credentials.DetectOptions{Scopes: []string{storage.CloudPlatformScope}, UniverseDomain: c.Universe, Client: plain}
	switch path := c.host.Getenv(defaultFileVariable); {
	case c.AccessToken != "":
		return auth.NewCredentials(&auth.CredentialsOptions{
			TokenProvider:          fixedToken(strings.TrimSpace(c.AccessToken)),
			UniverseDomainProvider: auth.CredentialsPropertyFunc(func(context.Context) (string, error) { return c.Universe, nil }),
		}), nil
	case c.Credentials != "":
		data, err := settings.ReadFile(c.host, c.Credentials)
		if err != nil { // which would quote the text, and that may be the key itself
			data = []byte(c.Credentials)
		}
		return c.fromJSON(data, options, "credentials (or GOOGLE_CREDENTIALS) is neither JSON nor the path of a readable JSON file")
	case path != "":
		data, _ := os.ReadFile(c.host.Path(path)) // likewise
		return c.fromJSON(data, options, defaultFileVariable+" is not the path of a readable JSON file")
	}
	return c.ofMachine(options)
}

// ofMachine takes what "gcloud auth application-default login" left, or else asks the metadata server.
func (c *config) ofMachine(options *credentials.DetectOptions) (*auth.Credentials, error) {
	home, folder := "HOME", settings.Path(c.host, "~/.config")
	if runtime.GOOS == "windows" {
		home, folder = "APPDATA", c.host.Path(c.host.Getenv("APPDATA"))
	}
	path := filepath.Join(folder, "gcloud", "application_default_credentials.json")
	if data, err := os.ReadFile(path); err == nil {
		return c.fromJSON(data, options, path+" is not JSON")
	}
	// The library reaches the metadata server only after it has looked for the process's files.
	if err := settings.SameAsProcess(c.host, library, defaultFileVariable, "GCE_METADATA_HOST"); err != nil {
		return nil, err
	}
	found, err := credentials.DetectDefault(options)
	if err == nil && len(found.JSON()) > 0 {
		return nil, &settings.ProcessOnlyError{Reader: library, Variable: home}
	}
	return found, err
}

func (c *config) fromJSON(data []byte, options *credentials.DetectOptions, otherwise string) (*auth.Credentials, error) {
	var file struct{ Type credentials.CredType }
	if json.Unmarshal(data, &file) != nil {
		return nil, errors.New(otherwise)
	}
	data, err := c.anchor(data)
	if err != nil {
		return nil, err
	}
	return credentials.NewCredentialsFromJSON(file.Type, data, options)
}

// anchor makes the paths in credentials absolute, and refuses a source of tokens that would act for the process.
func (c *config) anchor(data json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return data, nil // the library says what is wrong
	}
	for name, field := range fields {
		if err := c.checkSource(name, field); err != nil {
			return nil, err
		}
		var text string
		_ = json.Unmarshal(field, &text) // any other type stays empty
		program, _, _ := strings.Cut(text, " ")
		switch name {
		case "source_credentials", "credential_source", "executable", "certificate":
			inner, err := c.anchor(field)
			if err != nil {
				return nil, err
			}
			fields[name] = inner
		case "file", "output_file", "certificate_config_location", "trust_chain_path", "ca_cert_path":
			fields[name], _ = json.Marshal(c.host.Path(text)) // a string always encodes
		case "command":
			if filepath.Base(program) != program {
				fields[name], _ = json.Marshal(c.host.Path(text))
			}
		}
	}
	return json.Marshal(fields)
}

// checkSource covers the kinds of credential_source for which the library has no option.
func (c *config) checkSource(name string, field json.RawMessage) error {
	reader := fmt.Sprintf("%s, for a credential_source with %s,", library, name)
	switch {
	case string(field) == "null":
	case name == "executable":
		return settings.AllSameAsProcess(c.host, reader)
	case name == "environment_id":
		return settings.SameAsProcess(c.host, reader,
			"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION")
	case name == "certificate":
		return errors.Join(settings.SameAsProcess(c.host, reader, "HOME", "APPDATA"), network.SameAsProcess(c.host, reader))
	}
	return nil
}

type fixedToken string

func (t fixedToken) Token(context.Context) (*auth.Token, error) {
	return &auth.Token{Value: string(t), Type: "Bearer"}, nil
}
