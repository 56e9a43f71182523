package cliconfig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/host/textfile"
	"loam/internal/install/atomicfs"
)

type storedToken struct{ secret, file string }

// helper is a credentials_helper block.
type helper struct {
	name string
	args []string
}

// credential is what a credentials file and a helper hold for one host.
type credential struct {
	Token string `json:"token"`
}

// ParseHost returns a host name, perhaps with a port, in the form that provider addresses have.
func ParseHost(name string) (string, error) {
	provider, err := addr.ParseProvider(name + "/any/any")
	if err != nil {
		return "", fmt.Errorf("%q is not a host name such as example.com", name)
	}
	return provider.Host, nil
}

// Token returns the bearer token for a host, or "": from TF_TOKEN_*, else a credentials block, else the helper.
func (c *Config) Token(ctx context.Context, host string) (string, error) {
	for _, pair := range slices.Backward(c.Host.Environ()) {
		key, value, _ := strings.Cut(pair, "=")
		if name, ok := strings.CutPrefix(key, "TF_TOKEN_"); ok && value != "" {
			if parsed, _ := ParseHost(strings.NewReplacer("__", "-", "_", ".").Replace(name)); parsed == host {
				return strings.TrimSpace(value), nil
			}
		}
	}
	if stored, ok := c.tokens[host]; ok || c.helper == nil {
		return stored.secret, nil
	}
	output, err := c.runHelper(ctx, "get", host, nil)
	if err != nil {
		return "", err
	}
	var answer credential
	if json.Unmarshal(output, &answer) != nil {
		return "", fmt.Errorf("the credentials helper %q did not answer with a JSON object", c.helper.name)
	}
	return answer.Token, nil
}

// CredentialsFile is where login keeps tokens, or "" for a user without a home folder.
func (c *Config) CredentialsFile() string {
	if c.dir() == "" {
		return ""
	}
	return filepath.Join(c.dir(), "credentials.tfrc.json")
}

// TokenStore describes where SetToken would keep the host's token, or says why it cannot.
func (c *Config) TokenStore(host string) (string, error) {
	stored, ok := c.tokens[host]
	switch {
	case ok && stored.file != c.CredentialsFile():
		return "", fmt.Errorf("the credentials for %s are written by hand in %s; remove that block first", host, stored.file)
	case !ok && c.helper != nil:
		return fmt.Sprintf("the credentials helper %q", c.helper.name), nil
	case c.CredentialsFile() == "":
		return "", errors.New("there is no home folder to keep credentials in; set HOME, or use a TF_TOKEN_ variable")
	}
	return c.CredentialsFile(), nil
}

// SetToken stores a host's token for later runs, or forgets it where token is empty.
// Everything else in the credentials file is kept.
func (c *Config) SetToken(ctx context.Context, host, token string) error {
	store, err := c.TokenStore(host)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(credential{token})
	if store == c.CredentialsFile() {
		return editCredentials(c.Host.Path(store), func(hosts map[string]json.RawMessage) {
			for name := range hosts {
				if parsed, _ := ParseHost(name); parsed == host {
					delete(hosts, name)
				}
			}
			if token != "" {
				hosts[host] = encoded
			}
		})
	}
	if token == "" {
		_, err = c.runHelper(ctx, "forget", host, nil)
	} else {
		_, err = c.runHelper(ctx, "store", host, encoded)
	}
	return err
}

func editCredentials(path string, edit func(hosts map[string]json.RawMessage)) error {
	file, hosts := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data, err = textfile.Decode(data)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) > 0 && json.Unmarshal(data, &file) != nil || file == nil ||
		file["credentials"] != nil && json.Unmarshal(file["credentials"], &hosts) != nil || hosts == nil {
		return fmt.Errorf("%s is not a JSON object of credentials; repair or remove it", path)
	}
	edit(hosts)
	file["credentials"], err = json.Marshal(hosts)
	if err != nil {
		return err
	}
	data, err = json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	return atomicfs.WriteFile(path, append(data, '\n'), 0o600)
}

func (c *Config) runHelper(ctx context.Context, verb, host string, input []byte) ([]byte, error) {
	name, plugins := "terraform-credentials-"+c.helper.name, filepath.Join(c.dir(), "plugins")
	for _, dir := range []string{plugins, filepath.Join(plugins, runtime.GOOS+"_"+runtime.GOARCH)} {
		entries, _ := os.ReadDir(c.Host.Path(dir)) // either may be absent
		for _, entry := range slices.Backward(entries) {
			if base := strings.TrimSuffix(entry.Name(), ".exe"); base != name && !strings.HasPrefix(base, name+"_v") {
				continue
			}
			var stderr bytes.Buffer
			cmd := c.Host.Command(ctx, filepath.Join(dir, entry.Name()), slices.Concat(c.helper.args, []string{verb, host})...)
			cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
			output, err := cmd.Output()
			if err != nil {
				return nil, fmt.Errorf("the credentials helper %q failed: %w: %s", c.helper.name, err, bytes.TrimSpace(stderr.Bytes()))
			}
			return output, nil
		}
	}
	return nil, fmt.Errorf("the credentials helper %s is not in %s", name, plugins)
}
