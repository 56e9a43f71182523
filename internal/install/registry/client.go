// Package registry speaks the protocols of provider registries, module registries, network mirrors and OCI registries.
// A Client is safe for concurrent use, and none of its errors holds a credential.
package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"loam/internal/graph"
	"loam/internal/install/cliconfig"
	"loam/internal/state/backend/network"
)

const (
	maxDocument = 32 << 20 // bytes of any answer but an archive
	// MaxArchive is the most bytes that a downloaded archive may have.
	MaxArchive = 2 << 30
)

// ErrNotFound means that a server has no such provider, module, version or platform.
var ErrNotFound = errors.New("not found")

// Client makes requests with retries, time limits and the user's credentials.
type Client struct {
	// Answers is shared with other clients, and may be nil. Set it before the first request.
	Answers *Answers

	config   *cliconfig.Config
	http     *retryablehttp.Client
	patience time.Duration // how long a server may be silent

	mu    sync.Mutex
	hosts map[string]func() (*Host, error)

	repositories graph.Memo[string, outcome[*repository]]
	helped       graph.Common[helperQuestion, outcome[cliconfig.OCILogin]]
}

// NewClient returns a client. A nil transport stands for one with the proxies and authorities that the host names.
func NewClient(config *cliconfig.Config, transport *http.Transport) *Client {
	setting := func(name string, fallback int) int {
		if n, err := strconv.Atoi(config.Host.Getenv(name)); err == nil && n >= 0 {
			return n
		}
		return fallback
	}
	c := &Client{config: config, http: retryablehttp.NewClient(), hosts: map[string]func() (*Host, error){}}
	c.patience = time.Duration(max(1, setting("TF_REGISTRY_CLIENT_TIMEOUT", 30))) * time.Second
	if transport == nil {
		transport = network.Transport(config.Host)
	}
	transport = transport.Clone()
	transport.ResponseHeaderTimeout = c.patience
	c.http.HTTPClient.Transport, c.http.Logger = transport, nil
	c.http.RetryMax, c.http.RetryWaitMin = setting("TF_REGISTRY_DISCOVERY_RETRY", 3), 250*time.Millisecond
	c.http.Backoff = func(least, most time.Duration, attempt int, response *http.Response) time.Duration {
		return min(most, retryablehttp.DefaultBackoff(least, most, attempt, response)) // Retry-After has no bound of its own
	}
	c.http.ErrorHandler = retryablehttp.PassthroughErrorHandler
	return c
}

// HTTP returns a plain client with the same retries, which sends no credentials.
func (c *Client) HTTP() *http.Client { return c.http.StandardClient() }

// consumer reads a body whose size is given, or else -1.
type consumer func(body io.Reader, size int64) error

// get requests u until consume has read a whole successful answer. The response's body is closed.
func (c *Client) get(ctx context.Context, u *url.URL, token string, consume consumer) (*http.Response, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid URL", shown(u))
	}
	request.Header.Set("User-Agent", "Loam")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	var readErr error
	request.SetResponseHandler(func(response *http.Response) error {
		readErr = nil
		if response.StatusCode/100 == 2 {
			readErr = consume(impatient{response.Body, c.patience}, response.ContentLength)
		}
		return readErr
	})
	response, err := c.http.Do(request)
	if response != nil {
		defer response.Body.Close()
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper quotes the whole URL
	}
	switch {
	case response == nil:
		return nil, fmt.Errorf("could not reach %s: %w", shown(u), err)
	case response.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", shown(u), ErrNotFound)
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf(`%s refused access (status %d); check the host's token, or run "loam login" with the host's name`,
			shown(u), response.StatusCode)
	case response.StatusCode/100 != 2:
		return nil, fmt.Errorf("%s answered %d %s; try again later", shown(u), response.StatusCode, http.StatusText(response.StatusCode))
	case readErr != nil || err != nil:
		return nil, fmt.Errorf("the download of %s broke off: %w", shown(u), cmp.Or(readErr, err))
	}
	return response, nil
}

// impatient gives up on a body that stalls. A slow one may take as long as it needs.
type impatient struct {
	io.ReadCloser
	patience time.Duration
}

func (body impatient) Read(p []byte) (int, error) {
	watchdog := time.AfterFunc(body.patience, func() { body.Close() })
	n, err := body.ReadCloser.Read(p)
	if !watchdog.Stop() {
		return n, fmt.Errorf("nothing arrived for %s", body.patience)
	}
	return n, err
}

// shown leaves out the parts of a URL that may hold credentials.
func shown(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// watched tells of each read.
type watched struct {
	io.Reader
	tell func(n int)
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.tell(n)
	return n, err
}

// document is a small answer.
type document struct {
	url    *url.URL // after redirects: relative URLs start from here
	header http.Header
	body   []byte
}

// Answers lets many clients ask a question once, if their environments and tokens agree. The zero value is ready.
type Answers struct {
	given graph.Common[question, outcome[*document]]
}

type question struct{ environment, token, url string }

type outcome[T any] struct {
	value T
	err   error
}

func (c *Client) fetch(ctx context.Context, u *url.URL, token string) (*document, error) {
	if c.Answers == nil {
		return c.ask(ctx, u, token)
	}
	given := c.Answers.given.Get(question{c.config.Host.Digest(), token, u.String()}, func() (outcome[*document], bool) {
		doc, err := c.ask(ctx, u, token)
		return outcome[*document]{doc, err}, err == nil || errors.Is(err, ErrNotFound)
	})
	return given.value, given.err
}

func (c *Client) ask(ctx context.Context, u *url.URL, token string) (*document, error) {
	var body bytes.Buffer
	response, err := c.get(ctx, u, token, func(r io.Reader, _ int64) error {
		body.Reset()
		_, err := body.ReadFrom(io.LimitReader(r, maxDocument+1))
		return err
	})
	if err != nil {
		return nil, err
	}
	if body.Len() > maxDocument {
		return nil, fmt.Errorf("%s sent more than the limit of %d MiB", shown(u), maxDocument>>20)
	}
	return &document{response.Request.URL, response.Header, body.Bytes()}, nil
}

func (c *Client) fetchJSON(ctx context.Context, u *url.URL, token string, into any) (*document, error) {
	doc, err := c.fetch(ctx, u, token)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(doc.body, into); err != nil {
		return nil, fmt.Errorf("%s did not answer with the JSON that the protocol asks for: %w", shown(u), err)
	}
	return doc, nil
}

// link resolves a URL that the document gives.
func (d *document) link(reference string) (*url.URL, error) {
	u, err := d.url.Parse(reference)
	if err != nil || reference == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("%s left out a URL, or gave one that is not for HTTP", shown(d.url))
	}
	return u, nil
}

// Download writes an archive to a file. It tells progress of the bytes so far, and of their total or -1.
func (c *Client) Download(ctx context.Context, u *url.URL, path string, progress func(done, total int64)) error {
	var done int64
	_, err := c.get(ctx, u, "", func(body io.Reader, total int64) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		done = 0
		_, err = io.Copy(file, watched{io.LimitReader(body, MaxArchive+1), func(n int) {
			done += int64(n)
			progress(done, total)
		}})
		return errors.Join(err, file.Close())
	})
	if err == nil && done > MaxArchive {
		return fmt.Errorf("%s is larger than the limit of %d GiB", shown(u), MaxArchive>>30)
	}
	return err
}
