package http

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"loam/internal/state/backend"
	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
)

func TestContract(t *testing.T) {
	backendtest.Run(t, backendtest.Subject{New: backendtest.Fresh(Kind(), servers.HTTP(t)),
		NoWorkspaces: true, NoJournal: true, NoHolderInfo: true})
}

func TestFailures(t *testing.T) {
	failures := 0
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/state?"+r.URL.RawQuery, http.StatusMovedPermanently)
		case r.URL.Path == "/private":
			http.Error(w, r.URL.String(), http.StatusForbidden)
		case r.Method == http.MethodPost && failures > 0:
			failures--
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	write := func(path string, authority []byte) error {
		address := strings.Replace(server.URL, "//", "//a:"+backendtest.Secret+"@", 1) + path + "?token=" + backendtest.Secret
		config := servers.Config{Settings: servers.Texts("address", address, "retry_wait_min", "0",
			"client_ca_certificate_pem", string(authority))}
		return backendtest.Open(t, Kind(), config).Write(t.Context(), []byte("{}"))
	}
	failures = 2
	backendtest.OK(t, write("/state", authority))
	failures = 3
	backendtest.Explains(t, write("/state", authority), "502")
	backendtest.Explains(t, write("/moved", authority), "redirects to")
	backendtest.Explains(t, write("/private", authority), "TF_HTTP_PASSWORD")
	backendtest.Explains(t, write("/state", nil), "certificate")
}

func TestRetryAfterIsObeyed(t *testing.T) {
	var ready time.Time
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if ready.IsZero() {
			ready = time.Now().Add(time.Second)
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if time.Now().Before(ready) {
			t.Error("a request came before its time")
		}
	}))
	defer server.Close()
	config := servers.Config{Settings: servers.Texts("address", server.URL, "retry_wait_min", "0", "retry_wait_max", "0")}
	backendtest.OK(t, backendtest.Open(t, Kind(), config).Write(t.Context(), []byte("{}")))
}

func TestALostReplyToAnUnlockIsNoLostLock(t *testing.T) {
	for _, repeat := range []int{http.StatusOK, http.StatusNotFound, http.StatusConflict} {
		var released atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != "UNLOCK" {
				return
			} else if !released.Swap(true) {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(repeat)
		}))
		t.Cleanup(server.Close)
		settings := servers.Texts("address", server.URL, "lock_address", server.URL, "unlock_address", server.URL, "retry_wait_min", "0")
		w := backendtest.Open(t, Kind(), servers.Config{Settings: settings})
		backendtest.OK(t, w.Lock(t.Context(), backend.NewLockInfo("test", "")))
		backendtest.OK(t, w.Unlock(t.Context()))
	}
}

func TestTheHostsAddressAndAuthoritiesAreUsed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its certificates from SSL_CERT_FILE")
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	dir := backendtest.Folder(t, map[string]string{"trusted/ca.pem": string(authority)})
	write := func(env ...string) error {
		config := servers.Config{Dir: dir, Env: append(env, "TF_HTTP_ADDRESS="+server.URL)}
		return backendtest.Open(t, Kind(), config).Write(t.Context(), []byte("{}"))
	}
	backendtest.Poison(t, "TF_HTTP_ADDRESS", "TF_HTTP_RETRY_MAX")
	backendtest.OK(t, write("SSL_CERT_FILE=trusted/ca.pem"))
	backendtest.OK(t, write("SSL_CERT_DIR=trusted"))
	t.Setenv("SSL_CERT_FILE", filepath.Join(dir, "trusted/ca.pem"))
	backendtest.Explains(t, write(), "certificate")
}
