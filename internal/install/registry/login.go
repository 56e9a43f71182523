package registry

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/oauth2"
)

// OffersLogin reports whether the host speaks the login protocol.
func (h *Host) OffersLogin() bool { return h.services["login.v1"] != nil }

// Login gets a token by OAuth's authorization code grant with PKCE. It calls visit with the page
// where the user approves, and waits for the browser to come back to a loopback port.
func (c *Client) Login(ctx context.Context, h *Host, visit func(url string)) (string, error) {
	service := struct {
		Client, Authz, Token string
		GrantTypes           []string `json:"grant_types"`
		Scopes               []string
		Ports                [2]uint16
	}{GrantTypes: []string{"authz_code"}}
	if json.Unmarshal(h.services["login.v1"], &service) != nil || !slices.Contains(service.GrantTypes, "authz_code") {
		return "", fmt.Errorf("%s does not offer the authorization code grant", h.Name)
	}
	authorize, err := h.document.link(service.Authz)
	if err != nil {
		return "", err
	}
	exchange, err := h.document.link(service.Token)
	if err != nil {
		return "", err
	}
	listener, err := listen(int(service.Ports[0]), int(service.Ports[1]))
	if err != nil {
		return "", err
	}
	config := oauth2.Config{
		ClientID: service.Client, Scopes: service.Scopes,
		Endpoint:    oauth2.Endpoint{AuthURL: authorize.String(), TokenURL: exchange.String(), AuthStyle: oauth2.AuthStyleInParams},
		RedirectURL: fmt.Sprintf("http://localhost:%d/login", listener.Addr().(*net.TCPAddr).Port),
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	code, err := awaitCode(ctx, listener, state, func() { visit(config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))) })
	if err != nil {
		return "", err
	}
	token, err := config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, c.http.HTTPClient), code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text may repeat the request
		return "", fmt.Errorf("%s gave no token: status %d, %q", shown(exchange), refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// listen takes the first free port of a range. Port 0 stands for any.
func listen(first, last int) (net.Listener, error) {
	for port := first; port <= last; port++ {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("no local port from %d to %d is free for the browser's answer", first, last)
}

func awaitCode(ctx context.Context, listener net.Listener, state string, ready func()) (string, error) {
	codes := make(chan string, 1)
	server := http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("state") != state {
			http.Error(w, "This is not the login that Loam is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "Loam has the answer. This page is no longer needed.")
		select {
		case codes <- r.FormValue("code"):
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		// The browser gets its page, but its idle connections are not waited for.
		grace, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(grace)
	}()
	ready()
	select {
	case code := <-codes:
		if code == "" {
			return "", errors.New("the request was not approved")
		}
		return code, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
