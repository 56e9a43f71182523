package cliconfig

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"loam/internal/host/textfile"
)

// The library's own reader knows no scopes below a registry, and it runs helpers in the process's environment.

// dockerFiles lists the files of logins, in order of preference. They are required if the user has named them.
func (c *Config) dockerFiles() (files []string, required bool) {
	if d := c.ociDefaults; d != nil && (!d.Discovers || d.Files != nil) {
		return d.Files, true
	}
	home := "HOME"
	if runtime.GOOS == "windows" {
		home = "USERPROFILE"
	}
	const containers = "containers/auth.json"
	first := c.under(home, ".config", containers)
	second := cmp.Or(c.under("XDG_CONFIG_HOME", containers), first)
	if runtime.GOOS == "linux" {
		first = c.under("XDG_RUNTIME_DIR", containers)
	}
	return slices.Compact([]string{first, second, c.under(home, ".docker", "config.json"), c.under(home, ".dockercfg")}), false
}

// readDockerFile returns a file's logins before its helpers, and also where one entry is damaged.
func (c *Config) readDockerFile(path string) (logins []scopedLogin, err error) {
	data, err := textfile.Read(c.Host.Path(path))
	if err != nil {
		return nil, c.Host.AsGiven(path, err)
	}
	var file struct {
		Auths       map[string]struct{ Auth, IdentityToken string }
		CredHelpers map[string]string
		CredsStore  string
	}
	if json.Unmarshal(data, &file) != nil { // the cause may quote a secret
		return nil, fmt.Errorf("%s is not JSON in Docker's format", path)
	}
	for scope, entry := range file.Auths {
		pair, decodeErr := base64.StdEncoding.DecodeString(entry.Auth)
		username, password, ok := strings.Cut(string(pair), ":")
		switch {
		case scope == "" || entry.Auth == "": // Docker leaves the second where a helper has the login
		case decodeErr != nil || !ok:
			err = fmt.Errorf(`%s has an "auth" that is not USER:PASSWORD in Base64`, path)
		default:
			login := OCILogin{Username: username, Password: password, RefreshToken: entry.IdentityToken}
			logins = append(logins, scopedLogin{login, scope, path})
		}
	}
	for scope, helper := range file.CredHelpers {
		if scope != "" && helper != "" && !strings.Contains(scope, "/") {
			logins = append(logins, scopedLogin{OCILogin{Helper: helper}, scope, path})
		}
	}
	if file.CredsStore != "" {
		logins = append(logins, scopedLogin{OCILogin{Helper: file.CredsStore}, "", path})
	}
	return logins, err
}

// AskDockerHelper returns the login that a Docker credential helper has for a registry, which may be none.
func (c *Config) AskDockerHelper(ctx context.Context, helper, registry string) (OCILogin, error) {
	program := "docker-credential-" + helper
	if strings.ContainsAny(helper, `/\`) {
		return OCILogin{}, fmt.Errorf("the credential helper %q must be a name, not a path: it is sought on the PATH", helper)
	}
	cmd := c.Host.Command(ctx, program, "get")
	cmd.Stdin = strings.NewReader("https://" + registry)
	output, err := cmd.Output()
	var answer struct{ Username, Secret string }
	isAnswer := json.Unmarshal(output, &answer) == nil
	switch complaint := strings.TrimSpace(string(output)); { // the protocol has errors on the standard output
	case err != nil && complaint == "credentials not found in native keychain":
		return OCILogin{}, nil
	case err != nil && cmd.ProcessState == nil:
		return OCILogin{}, fmt.Errorf("%s cannot be started: %w", program, err)
	case err != nil && complaint != "" && !strings.Contains(complaint, "{"): // which would be an answer, or a part of one
		return OCILogin{}, fmt.Errorf("%s failed: %s", program, complaint)
	case err != nil:
		return OCILogin{}, fmt.Errorf("%s failed with %w (what it printed may hold secrets, so run it by hand to see that)", program, err)
	case !isAnswer:
		return OCILogin{}, fmt.Errorf("%s did not answer with a JSON object", program)
	case answer.Username == "<token>":
		return OCILogin{RefreshToken: answer.Secret}, nil
	}
	return OCILogin{Username: answer.Username, Password: answer.Secret}, nil
}
