package encryption

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"loam/internal/state/backend/retry"
)

// patience bounds the wait for a key service or a program, since no interrupt does.
const patience = 2 * time.Minute

// service is a key service that takes and gives JSON.
type service struct {
	name   string
	client *http.Client
	header http.Header // with the credential, unless the client adds that
}

// complaint is the body of a refusal.
type complaint struct {
	Error struct { // from Google and Azure
		Message string `json:"message"`
	} `json:"error"`
	Errors []string `json:"errors"` // from OpenBao
}

// post repeats a request that fails for a passing reason. It follows no redirect, which would take the credential along.
func post[Reply, Request any](ctx context.Context, to service, address *url.URL, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = retry.Policy{Retries: 4, First: 250 * time.Millisecond, Longest: 2 * time.Second}.Do(ctx, func(ctx context.Context) error {
		text, err := to.send(ctx, address, body)
		if err == nil && json.Unmarshal(text, &reply) != nil { // which could quote a key
			return errMalformed
		}
		return err
	})
	if err != nil {
		return reply, fmt.Errorf("%s at %s: %w", to.name, address.Host, err)
	}
	return reply, nil
}

var errMalformed = errors.New("the answer is not as the service documents it")

func (s service) send(ctx context.Context, address *url.URL, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, retry.Transport(err)
	}
	maps.Copy(request.Header, s.header)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // there is seldom a second one
	client := *s.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return nil, retry.Transport(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil || response.StatusCode == http.StatusOK {
		return text, retry.IfNetwork(err)
	} else if elsewhere, err := response.Location(); err == nil {
		return nil, fmt.Errorf("it redirects to %s, and a credential goes only to the address that is set", elsewhere.Host)
	}
	var said complaint
	_ = json.Unmarshal(text, &said) // any other body, as from a proxy, could quote the request
	words := strings.Fields(fmt.Sprint(response.StatusCode, " ", said.Error.Message, " ", strings.Join(said.Errors, "; ")))
	refusal := fmt.Errorf("it answered %s", strings.TrimSuffix(strings.Join(words, " "), "."))
	return nil, retry.IfStatus(response.StatusCode, response.Header, refusal)
}

// wrapped is the metadata of gcp_kms and of openbao.
type wrapped struct {
	Ciphertext []byte `json:"ciphertext"`
}

// metadataOf refuses an empty ciphertext, from which no key could be had again.
func metadataOf(ciphertext []byte) ([]byte, error) {
	if len(ciphertext) == 0 {
		return nil, errMalformed
	}
	return json.Marshal(wrapped{ciphertext})
}

func ciphertextIn(meta []byte, kind string) ([]byte, error) {
	var stored wrapped
	if json.Unmarshal(meta, &stored) != nil || len(stored.Ciphertext) == 0 {
		return nil, fmt.Errorf("the stored metadata is not that of a key from %s", kind)
	}
	return stored.Ciphertext, nil
}
