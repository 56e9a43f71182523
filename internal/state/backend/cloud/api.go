package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-tfe"

	"loam/internal/host"
	"loam/internal/state/backend/network"
	"loam/internal/state/backend/retry"
)

// api is a client, which paces itself by the service's rate limit and waits out a 429.
type api struct {
	*tfe.Client
	transport *http.Transport
}

// newAPI gives the library an address and a token, so that it takes neither from the process.
func newAPI(ctx context.Context, h host.Host, base *url.URL, token string) (api, error) {
	a := api{transport: network.Transport(h)}
	a.transport.ResponseHeaderTimeout = 2 * time.Minute // the first request takes no context
	config := &tfe.Config{
		Address: base.String(), BasePath: base.Path, Token: token, Headers: http.Header{"User-Agent": {"Loam"}},
		HTTPClient: &http.Client{Transport: guard{a.transport, base}, CheckRedirect: checkRedirect},
	}
	err := retry.Patient().Do(ctx, func(context.Context) (err error) {
		a.Client, err = tfe.NewClient(config)
		return retry.Transport(err)
	})
	return a, err
}

// guard keeps the token from every host but the API's. The library would send it wherever a state is downloaded from.
type guard struct {
	http.RoundTripper
	api *url.URL
}

func (g guard) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != g.api.Scheme || network.Server(r.URL) != network.Server(g.api) {
		r = r.Clone(r.Context())
		r.Header.Del("Authorization")
	}
	response, err := g.RoundTripper.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"X-RateLimit-Reset", "X-RateLimit-Limit"} {
		if _, err := strconv.ParseFloat(response.Header.Get(name), 64); err != nil {
			response.Header.Del(name) // the library would end the process
		}
	}
	return response, nil
}

// checkRedirect refuses a redirect that turns a write into a GET, which would succeed and store nothing.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if next.Method != earlier[0].Method || len(earlier) >= 10 {
		return fmt.Errorf("the service redirects a %s to %s", earlier[0].Method, next.URL.Host)
	}
	return nil
}

// call makes a library call, and marks a failure that may pass. Its error has no URL, since those of states are secrets.
func call[T any](ctx context.Context, do func(context.Context) (T, error)) (T, error) {
	var status int
	var header http.Header
	result, err := do(tfe.ContextWithResponseHeaderHook(ctx, func(s int, h http.Header) { status, header = s, h }))
	switch {
	case err == nil:
	case errors.Is(err, tfe.ErrUnauthorized):
		err = errors.New(`the service refuses the token. Run "loam login" with the host's name, or check the token that you set`)
	case status < http.StatusBadRequest:
		err = retry.Transport(err)
	default:
		err = retry.IfStatus(status, header, refusal{status, err})
	}
	return result, err
}

// run is call for one without a result.
func run(ctx context.Context, do func(context.Context) error) error {
	_, err := call(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) })
	return err
}

type refusal struct {
	status int
	reason error
}

func (r refusal) Error() string {
	return fmt.Sprintf("the service answered %d: %s", r.status, r.reason)
}

func (r refusal) Unwrap() error { return r.reason }

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status == status
}

// document is an answer, for what the library's types leave out or would round.
type document[T any] struct {
	Data T
	Meta struct{ Pagination tfe.Pagination }
}

func fetch[T any](ctx context.Context, a api, method, path string, body any) (document[T], error) {
	return call(ctx, func(ctx context.Context) (answer document[T], _ error) {
		request, err := a.NewRequest(method, path, body)
		if err != nil {
			return answer, err
		}
		var text bytes.Buffer
		if err := request.Do(ctx, &text); err != nil {
			return answer, err
		}
		if json.Unmarshal(text.Bytes(), &answer) != nil {
			return answer, errors.New("the service did not answer with the JSON that its API describes")
		}
		return answer, nil
	})
}

// everyPage asks for one page after another. Each call returns the number of the next, or zero.
func everyPage(ask func(tfe.ListOptions) (next int, _ error)) error {
	for number := 1; ; {
		next, err := ask(tfe.ListOptions{PageNumber: number, PageSize: 100})
		if err != nil || next <= number {
			return err
		}
		number = next
	}
}

// relation is a link to another record. Its ID is empty where there is none.
type relation struct{ Data struct{ ID string } }

// record is a workspace as the service describes it.
type record struct {
	ID         string
	Attributes struct {
		Name        string
		Locked      bool
		Reason      string `json:"locked-reason"`
		Mode        string `json:"execution-mode"`
		Operations  bool   // what came before modes
		ToolVersion string `json:"terraform-version"`
		Permissions struct {
			ReadsState  permission `json:"can-read-state-versions"`
			WritesState permission `json:"can-create-state-versions"`
		}
	}
	Relationships struct {
		Holder  relation `json:"locked-by"`
		Current relation `json:"current-state-version"`
	}
}

// permission is nil where a server does not tell.
type permission *bool

func denied(p permission) bool { return p != nil && !*p }

func (r *record) isOutputsOnly() bool { return denied(r.Attributes.Permissions.ReadsState) }

func (r *record) path(below string) string { return "workspaces/" + url.PathEscape(r.ID) + "/" + below }
