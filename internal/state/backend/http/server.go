package http

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"loam/internal/state/backend"
	"loam/internal/state/backend/retry"
)

type server struct {
	*config
	client              *http.Client
	state, lock, unlock *url.URL // the last two are nil where locking is off
}

var errOneWorkspace = errors.New(`the "http" backend has only the default workspace. Give each state its own address`)

func (*server) Workspaces(context.Context) ([]string, error) {
	return []string{backend.DefaultWorkspace}, nil
}

func (s *server) Open(_ context.Context, name string) (backend.Workspace, error) {
	if name != backend.DefaultWorkspace {
		return nil, errOneWorkspace
	}
	return &workspace{server: s}, nil
}

func (s *server) Close() error {
	s.client.CloseIdleConnections()
	return nil
}

// answer is a whole response. Its body is never shown, since servers echo what they were sent.
type answer struct {
	request string
	status  int
	header  http.Header
	body    []byte
}

func (s *server) send(ctx context.Context, method string, address *url.URL, body []byte) (answer, error) {
	a := answer{request: method + " " + shown(address)}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return a, fmt.Errorf("%q is not an HTTP method", method)
	}
	for name, value := range s.Headers {
		request.Header.Set(name, value)
	}
	if s.Username != "" {
		request.SetBasicAuth(s.Username, s.Password)
	}
	if body != nil {
		sum := md5.Sum(body)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-MD5", base64.StdEncoding.EncodeToString(sum[:]))
	}
	response, err := s.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		a.status, a.header = response.StatusCode, response.Header
		a.body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", a.request, retry.Transport(err))
	}
	return a, nil
}

func (a answer) conflict() bool {
	return a.status == http.StatusConflict || a.status == http.StatusLocked
}

func (a answer) holder() (holder backend.LockInfo) {
	_ = json.Unmarshal(a.body, &holder) // not every server tells
	return holder
}

// err is nil for a success.
func (a answer) err() error {
	remedy := ""
	switch a.status {
	case http.StatusOK, http.StatusCreated, http.StatusNoContent:
		return nil
	case http.StatusUnauthorized, http.StatusForbidden:
		remedy = ". Check username and password (or TF_HTTP_USERNAME and TF_HTTP_PASSWORD), and what they may do"
	case http.StatusMethodNotAllowed:
		remedy = `. Check update_method, lock_method and unlock_method: GitLab locks with "POST" and unlocks with "DELETE"`
	}
	err := fmt.Errorf("%s: the server answered %d %s%s", a.request, a.status, http.StatusText(a.status), remedy)
	return retry.IfStatus(a.status, a.header, err)
}
