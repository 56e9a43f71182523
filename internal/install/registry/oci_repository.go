package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"loam/internal/install/cliconfig"
)

const maxTagPages = 1000

// repository is one in an OCI registry. Each keeps its own tokens, since logins and tokens may hold for only one.
type repository struct {
	*remote.Repository
	loginOrigin string
	retries     int
}

func (c *Client) repository(address string) (*repository, error) {
	opened := c.repositories.Get(address, func() outcome[*repository] {
		repo, err := c.openRepository(address)
		return outcome[*repository]{repo, err}
	})
	return opened.value, opened.err
}

func (c *Client) openRepository(address string) (*repository, error) {
	repo, err := remote.NewRepository(address)
	if err != nil {
		return nil, err
	}
	login, origin, err := c.config.OCILogin(address)
	if err != nil {
		return nil, err
	}
	repo.TagListMaxPages = maxTagPages
	repo.Client = &auth.Client{
		Client: &http.Client{Transport: c.oneHop()}, Header: http.Header{"User-Agent": {"Loam"}}, ClientID: "loam", Cache: auth.NewCache(),
		Credential: func(ctx context.Context, _ string) (auth.Credential, error) { // the library asks only for the repository's own host
			l, err := c.withHelp(ctx, login, repo.Reference.Registry)
			return auth.Credential{
				Username: l.Username, Password: l.Password, AccessToken: l.AccessToken, RefreshToken: l.RefreshToken,
			}, err
		},
	}
	return &repository{repo, origin, c.http.RetryMax}, nil
}

type helperQuestion struct{ helper, registry string }

// withHelp completes a login that is left to a helper. That may ask a person, so its answer is kept for the run.
func (c *Client) withHelp(ctx context.Context, login cliconfig.OCILogin, registry string) (cliconfig.OCILogin, error) {
	if login.Helper == "" {
		return login, nil
	}
	given := c.helped.Get(helperQuestion{login.Helper, registry}, func() (outcome[cliconfig.OCILogin], bool) {
		found, err := c.config.AskDockerHelper(ctx, login.Helper, registry)
		return outcome[cliconfig.OCILogin]{found, err}, err == nil
	})
	return given.value, given.err
}

// hop is a transport with the client's retries and patience.
type hop struct {
	retryablehttp.RoundTripper
	patience time.Duration
}

// oneHop leaves redirects to the OCI library, which keeps a login from every other host and port.
func (c *Client) oneHop() *hop {
	retrying := &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     c.http.HTTPClient.Transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: c.http.RetryMax, RetryWaitMin: c.http.RetryWaitMin, RetryWaitMax: c.http.RetryWaitMax,
		CheckRetry: c.http.CheckRetry, Backoff: c.http.Backoff, ErrorHandler: c.http.ErrorHandler,
	}
	return &hop{retryablehttp.RoundTripper{Client: retrying}, c.patience}
}

func (h *hop) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := h.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = impatient{response.Body, h.patience}
	return response, nil
}

var quotedURL = regexp.MustCompile(`"(https?://)(?:[^"/]*@)?([^"?#]*)(?:[^"\\]|\\.)*"`)

// explain rewords the library's errors. They quote URLs, which a store signs, and a server's messages, which may echo a login.
func (r *repository) explain(err error) error {
	answer, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound),
		answered && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden):
		return fmt.Errorf(`%s refused access, and %s; check the repository's name, and use "docker login" or an oci_credentials block`,
			r.Reference, r.loginOrigin)
	case answered:
		return fmt.Errorf("%s answered %d %s", shown(answer.URL), answer.StatusCode, http.StatusText(answer.StatusCode))
	}
	return fmt.Errorf("could not read %s: %s", r.Reference, quotedURL.ReplaceAllString(err.Error(), "$1$2"))
}
