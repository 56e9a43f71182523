package registrytest

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	spec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/bcrypt"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"loam/internal/test/testenv"
)

// The artifacts that OpenTofu's manual describes.
const (
	ModuleArtifact   = "application/vnd.opentofu.modulepkg"
	ProviderArtifact = "application/vnd.opentofu.provider"
	PlatformArtifact = "application/vnd.opentofu.provider-target"
)

// OCI publishes to an OCI registry, which has the server's certificate.
type OCI struct {
	Host string // with its port

	s   *Server
	put func(repository, tag string, d spec.Descriptor, data []byte) // a blob has no tag
}

// MockOCI serves artifacts at the server's own paths, where a test may replace them.
func (s *Server) MockOCI() *OCI {
	s.PutJSON("/v2/", Object{})
	tags := map[string][]string{}
	return &OCI{s.Host, s, func(repository, tag string, d spec.Descriptor, data []byte) {
		serve := func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", d.MediaType)
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
			w.Header().Set("Docker-Content-Digest", d.Digest.String())
			_, _ = w.Write(data)
		}
		base := "/v2/" + repository
		if tag == "" {
			s.Handle(base+"/blobs/"+d.Digest.String(), serve)
			return
		}
		s.Handle(base+"/manifests/"+d.Digest.String(), serve)
		s.Handle(base+"/manifests/"+tag, serve)
		tags[repository] = append(tags[repository], tag)
		s.PutJSON(base+"/tags/list", Object{"tags": tags[repository]})
	}}
}

// RealOCI runs the Distribution project's registry until the test ends. It serves only the one user.
func (s *Server) RealOCI(user, password string) *OCI {
	program, dir, port := testenv.Need(s.t, "docker-registry"), s.t.TempDir(), testenv.FreePort(s.t)
	key, err := x509.MarshalPKCS8PrivateKey(s.TLS.Certificates[0].PrivateKey)
	s.check(err)
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	s.check(err)
	const settings = `{version: 0.1, storage: {filesystem: {rootdirectory: data}}, auth: {htpasswd: {realm: test, path: users}},
 http: {addr: "127.0.0.1:%s", tls: {certificate: %q, key: key.pem}}}`
	for name, text := range map[string][]byte{
		"key.pem":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"users":      fmt.Appendf(nil, "%s:%s\n", user, hash),
		"config.yml": fmt.Appendf(nil, settings, port, s.CertFile),
	} {
		s.check(os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	cmd := exec.Command(program, "serve", "config.yml")
	cmd.Dir, cmd.Env = dir, []string{}
	testenv.Serve(s.t, cmd, port)

	host := "127.0.0.1:" + port
	client := &auth.Client{
		Client: &http.Client{Transport: s.Transport()}, Cache: auth.NewCache(),
		Credential: auth.StaticCredential(host, auth.Credential{Username: user, Password: password}),
	}
	return &OCI{host, s, func(repository, tag string, d spec.Descriptor, data []byte) {
		repo, err := remote.NewRepository(host + "/" + repository)
		s.check(err)
		repo.Client = client
		if tag == "" {
			s.check(repo.Push(s.t.Context(), d, bytes.NewReader(data)))
		} else {
			s.check(repo.PushReference(s.t.Context(), d, bytes.NewReader(data), tag))
		}
	}}
}

// Blob publishes a layer.
func (o *OCI) Blob(repository, mediaType string, data []byte) spec.Descriptor {
	d := content.NewDescriptorFromBytes(mediaType, data)
	o.put(repository, "", d, data)
	return d
}

// Zip publishes files as a layer.
func (o *OCI) Zip(repository string, files map[string]string) spec.Descriptor {
	return o.Blob(repository, "archive/zip", Zip(o.s.t, files))
}

func (o *OCI) manifest(repository, tag, mediaType, artifactType string, document Object) spec.Descriptor {
	document["schemaVersion"], document["mediaType"], document["artifactType"] = 2, mediaType, artifactType
	text, err := json.Marshal(document)
	o.s.check(err)
	d := content.NewDescriptorFromBytes(mediaType, text)
	d.ArtifactType = artifactType
	o.put(repository, tag, d, text)
	return d
}

// Image publishes an image manifest.
func (o *OCI) Image(repository, tag, artifactType string, layers ...spec.Descriptor) spec.Descriptor {
	config := o.Blob(repository, spec.MediaTypeEmptyJSON, []byte("{}"))
	return o.manifest(repository, tag, spec.MediaTypeImageManifest, artifactType, Object{"config": config, "layers": layers})
}

// Index publishes an index of manifests.
func (o *OCI) Index(repository, tag, artifactType string, manifests ...spec.Descriptor) spec.Descriptor {
	return o.manifest(repository, tag, spec.MediaTypeImageIndex, artifactType, Object{"manifests": manifests})
}

// Module publishes a module, and returns its digest.
func (o *OCI) Module(repository, tag string, files map[string]string) string {
	return o.Image(repository, tag, ModuleArtifact, o.Zip(repository, files)).Digest.String()
}

// Target publishes a provider's layer for a platform, and returns the entry for an index.
func (o *OCI) Target(repository, platform string, layer spec.Descriptor) spec.Descriptor {
	d := o.Image(repository, platform, PlatformArtifact, layer)
	system, arch, _ := strings.Cut(platform, "_")
	d.Platform = &spec.Platform{OS: system, Architecture: arch}
	return d
}

// Provider publishes the very archives that AddProvider does. The repository's name ends in the provider's type.
func (o *OCI) Provider(repository, version, program string) {
	var targets []spec.Descriptor
	for _, platform := range []string{OtherPlatform, runtime.GOOS + "_" + runtime.GOARCH} {
		files := providerFiles(path.Base(repository), version, platform, program)
		targets = append(targets, o.Target(repository, platform, o.Zip(repository, files)))
	}
	o.Index(repository, strings.ReplaceAll(version, "+", "_"), ProviderArtifact, targets...)
}
