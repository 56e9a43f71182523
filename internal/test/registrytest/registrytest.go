// Package registrytest serves a provider registry, a module registry, OCI registries and plain files on loopback,
// as the protocols' documentation describes them.
package registrytest

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// OtherPlatform is the platform that each provider has a package for, besides the one that the test runs on.
const OtherPlatform = "plan9_arm"

// Server is a registry over HTTPS. Everything it serves is a handler at a path, which a test may replace.
type Server struct {
	*httptest.Server
	Host     string // with its port
	CertFile string // for SSL_CERT_FILE

	// Key signs the releases that are added from now on, as Signing says. A test may change both.
	Key     *openpgp.Entity
	Signing *packet.Config

	t testing.TB

	mu       sync.Mutex
	routes   map[string]http.HandlerFunc
	hits     map[string]int
	token    string
	versions map[string][]Object // by the path that lists them
}

// Object is a JSON object.
type Object = map[string]any

// Start runs an empty registry until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{t: t, routes: map[string]http.HandlerFunc{}, hits: map[string]int{}, versions: map[string][]Object{}}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	s.Host, s.CertFile = s.Listener.Addr().String(), filepath.Join(t.TempDir(), "cert.pem")
	s.check(os.WriteFile(s.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o644))
	var err error
	s.Key, err = openpgp.NewEntity("Test registry", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	s.check(err)
	s.PutJSON("/.well-known/terraform.json", Object{"providers.v1": "/v1/providers/", "modules.v1": "/v1/modules/"})
	return s
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Fatal(err)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.hits[r.URL.Path]++
	handler, token := s.routes[r.URL.Path], s.token
	s.mu.Unlock()
	switch sent := r.Header.Get("Authorization"); {
	case token != "" && strings.HasPrefix(r.URL.Path, "/v1/") && sent != "Bearer "+token:
		http.Error(w, "wrong token: "+sent, http.StatusUnauthorized)
	case strings.HasPrefix(r.URL.Path, "/files/") && strings.HasPrefix(sent, "Bearer"):
		http.Error(w, "a token must not be sent with a download", http.StatusBadRequest)
	case handler == nil:
		http.NotFound(w, r)
	default:
		handler(w, r)
	}
}

// Transport trusts the server's certificate, and refuses to connect anywhere else.
func (s *Server) Transport() *http.Transport {
	transport := s.Client().Transport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); host != "127.0.0.1" {
			return nil, fmt.Errorf("the test tried to reach %s", address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return transport
}

// StandIn returns a host block for a CLI configuration, which sends a host's requests to this server.
func (s *Server) StandIn(host string) string {
	const block = `host %q {
  services = {
    "providers.v1" = "%s/v1/providers/"
    "modules.v1"   = "%[2]s/v1/modules/"
  }
}
`
	return fmt.Sprintf(block, host, s.URL)
}

// RequireToken makes the registries refuse requests without this bearer token.
func (s *Server) RequireToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = token
}

// Handle serves a path with a handler, and returns the one that did so before.
func (s *Server) Handle(path string, handler http.HandlerFunc) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.routes[path]
	s.routes[path] = handler
	return before
}

// Put serves bytes at a path, and returns their URL.
func (s *Server) Put(path string, content []byte) string {
	s.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		if json.Valid(content) {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = w.Write(content)
	})
	return s.URL + path
}

// PutJSON serves a document at a path.
func (s *Server) PutJSON(path string, document Object) {
	text, err := json.Marshal(document)
	s.check(err)
	s.Put(path, text)
}

// Hits counts the requests for paths that end in suffix.
func (s *Server) Hits(suffix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, hits := range s.hits {
		if strings.HasSuffix(path, suffix) {
			n += hits
		}
	}
	return n
}

// Release holds the paths at which a provider's release is served.
type Release struct {
	Download, Archive, Sums, Signature string // the first two for the platform that the test runs on
}

// AddProvider publishes a signed release of "namespace/type" whose program has the given content.
func (s *Server) AddProvider(source, version, program string) Release {
	name := "terraform-provider-" + path.Base(source)
	base := "/files/" + name + "_" + version
	release := Release{Sums: base + "_SHA256SUMS", Signature: base + "_SHA256SUMS.sig"}
	var sums, signature bytes.Buffer
	var platforms []Object
	for _, platform := range []string{OtherPlatform, runtime.GOOS + "_" + runtime.GOARCH} {
		system, arch, _ := strings.Cut(platform, "_")
		platforms = append(platforms, Object{"os": system, "arch": arch})
		archive := Zip(s.t, providerFiles(path.Base(source), version, platform, program))
		release.Archive = base + "_" + platform + ".zip"
		release.Download = "/v1/providers/" + source + "/" + version + "/download/" + system + "/" + arch
		sum, file := fmt.Sprintf("%x", sha256.Sum256(archive)), strings.TrimPrefix(release.Archive, "/files/")
		fmt.Fprintf(&sums, "%s  %s\n", sum, file)
		s.PutJSON(release.Download, Object{
			"protocols": []string{"6.0"}, "os": system, "arch": arch, "filename": file, "shasum": sum,
			"download_url": s.Put(release.Archive, archive), "shasums_url": release.Sums, "shasums_signature_url": release.Signature,
			"signing_keys": Object{"gpg_public_keys": []Object{{"key_id": s.Key.PrimaryKey.KeyIdString(), "ascii_armor": s.publicKey()}}},
		})
	}
	s.check(openpgp.DetachSign(&signature, s.Key, bytes.NewReader(sums.Bytes()), s.Signing))
	s.Put(release.Sums, sums.Bytes())
	s.Put(release.Signature, signature.Bytes())
	list := "/v1/providers/" + source + "/versions"
	s.versions[list] = append(s.versions[list], Object{"version": version, "protocols": []string{"6.0"}, "platforms": platforms})
	s.PutJSON(list, Object{"versions": s.versions[list]})
	return release
}

func providerFiles(providerType, version, platform, program string) map[string]string {
	files := map[string]string{"terraform-provider-" + providerType + "_v" + version: program}
	if platform == OtherPlatform {
		files["README"] = platform
	}
	return files
}

func (s *Server) publicKey() string {
	var text strings.Builder
	w, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	s.check(err)
	s.check(s.Key.Serialize(w))
	s.check(w.Close())
	return text.String()
}

// AddModule publishes a version of "namespace/name/system", and returns its archive's path.
func (s *Server) AddModule(source, version string, files map[string]string) string {
	archive := "/files/" + source + "-" + version + ".zip"
	s.Put(archive, Zip(s.t, files))
	s.Handle("/v1/modules/"+source+"/"+version+"/download", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Terraform-Get", archive)
		w.WriteHeader(http.StatusNoContent)
	})
	list := "/v1/modules/" + source + "/versions"
	s.versions[list] = append(s.versions[list], Object{"version": version})
	s.PutJSON(list, Object{"modules": []Object{{"versions": s.versions[list]}}})
	return archive
}

// Zip returns an archive of executable files.
func Zip(t testing.TB, files map[string]string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if len(files[name]) > 1<<20 { // a real program takes seconds to compress
			header.Method = zip.Store
		}
		header.SetMode(0o755)
		file, err := w.CreateHeader(header)
		if err == nil {
			_, err = io.WriteString(file, files[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}
