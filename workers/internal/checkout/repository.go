// Package checkout is the Git side of a run: which commit a client means, and a worker's copy of it.
package checkout

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"loam/internal/host"
)

// Repository is one as Git reaches it.
type Repository struct {
	Address string // may hold a credential
	// Identity is the same for the SSH and the HTTPS address of a repository, and holds none.
	Identity string
}

var scpForm = regexp.MustCompile(`^(?:[^@/]+@)?([^:/\\]{2,}):(.*)$`)

// At takes an address as git clone does.
func At(h host.Host, address string) (Repository, error) {
	var server, path string
	if strings.Contains(address, "://") {
		parsed, err := url.Parse(address)
		if err != nil {
			return Repository{}, errors.New("the repository's address is no URL; it is not shown, since it may hold a credential")
		}
		server, path = parsed.Hostname(), parsed.Path
	} else if parts := scpForm.FindStringSubmatch(address); parts != nil {
		server, path = parts[1], parts[2]
	} else {
		address = h.Abs(address)
		path = address
	}
	if server == "" {
		return Repository{address, strings.TrimSuffix(h.Real(path), "/.git")}, nil
	}
	return Repository{address, strings.ToLower(server) + "/" + strings.TrimSuffix(strings.Trim(path, "/"), ".git")}, nil
}

// secretsInURL finds the user and the query of a URL.
var secretsInURL = regexp.MustCompile(`://(?:[^/\s]+@)?([^\s?']*)(?:\?[^\s']*)?`)

// git returns what the command prints, without the last line break. It asks nothing, and its errors hold no credential.
func git(ctx context.Context, h host.Host, args ...string) (string, error) {
	out, err := h.With("GIT_TERMINAL_PROMPT", "0").Git(ctx, args...)
	if err != nil {
		err = errors.New(secretsInURL.ReplaceAllString(err.Error(), "://$1"))
	}
	return strings.TrimSuffix(out, "\n"), err
}
