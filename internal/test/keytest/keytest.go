// Package keytest fakes Google Cloud KMS, Azure Key Vault and OpenBao's transit engine, from their API documentation.
//
// Not every client can be given an endpoint. So the fakes are reached under the real services' names, through a proxy on
// loopback that answers each request itself and forwards nothing.
package keytest

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Token is the one credential that the fakes take: as a token, and as Entra ID's client secret.
const Token = "fake-token-hunter2"

// services holds the path of the log.
type services struct{ log string }

// Start serves until the test ends, and returns the variables that send all of a client's requests here. The address of
// OpenBao is https://bao.test. Each use of a key adds "wrap" or "unwrap" to the file "calls" in the folder.
func Start(t testing.TB, dir string) (env []string) {
	s, mux := services{filepath.Join(dir, "calls")}, http.NewServeMux()
	s.serveGoogle(mux)
	s.serveAzure(mux)
	s.serveOpenBao(mux)

	authority := filepath.Join(t.TempDir(), "authority.pem")
	certificate, err := newCertificate(authority)
	if err != nil {
		t.Fatal(err)
	}
	secure := httptest.NewUnstartedServer(mux)
	open, end := context.WithCancel(context.Background())
	inner := tunnels{secure.Listener, make(chan net.Conn), open.Done(), end}
	secure.Listener, secure.EnableHTTP2, secure.Config.ErrorLog = inner, true, log.New(io.Discard, "", 0)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	secure.StartTLS()
	proxy := httptest.NewServer(inner)
	t.Cleanup(secure.Close)
	t.Cleanup(proxy.Close)
	return []string{"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy=", "SSL_CERT_FILE=" + authority,
		"SSL_CERT_DIR=" + t.TempDir(), "GCE_METADATA_HOST=" + proxy.Listener.Addr().String()}
}

// use notes a call, and returns the master key that belongs to a name.
func (s services) use(operation, name string) cipher.AEAD {
	if file, err := os.OpenFile(s.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		_, _ = io.WriteString(file, operation+"\n")
		_ = file.Close()
	}
	key := sha256.Sum256([]byte(name))
	block, _ := aes.NewCipher(key[:]) // neither fails for a key of this size
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func (s services) wrap(name string, plain, aad []byte) []byte {
	return s.use("wrap", name).Seal(nil, nil, plain, aad)
}

func (s services) unwrap(name string, wrapped, aad []byte) ([]byte, error) {
	return s.use("unwrap", name).Open(nil, nil, wrapped, aad)
}

// tunnels is the proxy's handler, and the listener that accepts what the proxy is asked to connect.
type tunnels struct {
	net.Listener
	opened chan net.Conn
	closed <-chan struct{}
	end    func()
}

func (l tunnels) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.NotFound(w, r)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	select {
	case l.opened <- conn:
	case <-l.closed:
		_ = conn.Close()
	}
}

func (l tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-l.opened:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l tunnels) Close() error {
	l.end()
	return l.Listener.Close()
}

// newCertificate signs itself, and is written to the path.
func newCertificate(path string) (tls.Certificate, error) {
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), DNSNames: []string{
		"*.googleapis.com", "login.microsoftonline.com", "*.vault.azure.net", "*.managedhsm.azure.net", "bao.test",
	}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	fileErr := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, errors.Join(keyErr, err, fileErr)
}

type object map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
