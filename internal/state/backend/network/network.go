// Package network gives a backend the proxies and the certificate authorities that its host names.
package network

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"loam/internal/host"
	"loam/internal/state/backend/settings"
)

const (
	fileVariable    = "SSL_CERT_FILE"
	foldersVariable = "SSL_CERT_DIR"
)

// Transport returns a new transport with the settings of Go's default one.
func Transport(h host.Host) *http.Transport {
	return &http.Transport{
		Proxy:                 h.Proxy(),
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: Roots(h)},
		ForceAttemptHTTP2:     true,
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // else a retry reuses a dead connection
		MaxIdleConnsPerHost:   10,
		IdleConnTimeout:       90 * time.Second,
		TLSHandshakeTimeout:   10 * time.Second,
		ExpectContinueTimeout: time.Second,
	}
}

// SameAsProcess fails unless a library's own transport would do as Transport does.
func SameAsProcess(h host.Host, reader string) error {
	return settings.SameAsProcess(h, reader,
		"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", fileVariable, foldersVariable)
}

// Roots returns the authorities that the host trusts, or nil for the process's, which Go loads once and only when needed.
// As in Go, the two variables mean nothing on macOS and Windows, and a file that cannot be read adds nothing.
func Roots(h host.Host) *x509.CertPool {
	folders := filepath.SplitList(cmp.Or(h.Getenv(foldersVariable), "/etc/ssl/certs:/etc/pki/tls/certs"))
	var files []string
	if file := h.Getenv(fileVariable); file != "" {
		files = append(files, file)
	}
	relative := slices.ContainsFunc(slices.Concat(files, folders), func(path string) bool { return !filepath.IsAbs(path) })
	same := !relative && settings.SameAsProcess(h, "Go", fileVariable, foldersVariable) == nil
	if same || runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return nil
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(h.Path(folder))
		for _, entry := range entries {
			files = append(files, folder+"/"+entry.Name())
		}
	}
	roots := x509.NewCertPool()
	for _, file := range files {
		certificates, _ := os.ReadFile(h.Path(file))
		roots.AppendCertsFromPEM(certificates)
	}
	return roots
}
