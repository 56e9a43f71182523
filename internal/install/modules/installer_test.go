package modules

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/install/cliconfig"
	"loam/internal/install/registry"
	"loam/internal/test/registrytest"
	"loam/internal/test/testenv"
)

type fixture struct {
	*registrytest.Server
	t       *testing.T
	dir     string
	client  *registry.Client
	reports []string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Server: registrytest.Start(t), t: t, dir: filepath.Join(t.TempDir(), "my módules")}
	config, _ := cliconfig.Load(host.New(f.dir, []string{"TF_REGISTRY_DISCOVERY_RETRY=0"}))
	config.Services[addr.OpenTofuHost] = map[string]string{"modules.v1": f.URL + "/v1/modules/"}
	f.client = registry.NewClient(config, f.Transport())
	return f
}

func (f *fixture) open(mode Mode) *Installer {
	i, diags := Open(Options{Dir: f.dir, CacheDir: f.t.TempDir(), Registry: f.client, Mode: mode, Report: func(line string) { f.reports = append(f.reports, line) }})
	if diags != nil {
		f.t.Fatal(diags)
	}
	return i
}

// gives checks that a call leads to a module whose main.tf holds want, or to an error that does.
func (f *fixture) gives(i *Installer, name, source, constraint, want string) diag.List {
	f.t.Helper()
	dir, diags := i.Locate(f.t.Context(), addr.Root.Child(name), source, constraint)
	text, _ := os.ReadFile(filepath.Join(dir, "main.tf"))
	if string(text) != want && (diags == nil || !strings.Contains(diags.Error(), want)) {
		f.t.Errorf("%s %s: got %q, %v, want %q", source, constraint, text, diags, want)
	}
	if said := diags.Error() + strings.Join(f.reports, "\n"); strings.Contains(said, "CANARY") {
		f.t.Errorf("a credential shows in %s", said)
	}
	return diags
}

func TestRegistryModules(t *testing.T) {
	f := newFixture(t)
	archive := f.AddModule("acme/vpc/aws", "v1.0.0", map[string]string{"main.tf": "one", "sub/main.tf": "inner"})
	f.gives(f.open(Offline), "a", "acme/vpc/aws", "", "Module not installed")
	i := f.open(Missing)
	f.gives(i, "a", "acme/vpc/aws", "", "one")
	f.gives(i, "b", "acme/vpc/aws//sub", "1.0.0", "inner")
	f.gives(i, "c", f.Host+"/acme/vpc/aws", "~> 1.0", "one")
	if f.Hits(archive) != 1 {
		t.Errorf("fetched %d times", f.Hits(archive))
	}
	if err := i.Finish(t.Context(), nil, addr.TerraformHost); err != nil || i.Installed("module.b").Source != "registry.terraform.io/acme/vpc/aws//sub" {
		t.Errorf("got %v, %v", i.Installed("module.b"), err)
	}

	f.AddModule("acme/vpc/aws", "2.0.0", map[string]string{"main.tf": "two"})
	f.AddModule("acme/vpc/aws", "3.0.0-rc1", map[string]string{"main.tf": "candidate"})
	f.gives(f.open(Missing), "a", "registry.opentofu.org/acme/vpc/aws", "", "one")
	f.gives(f.open(Offline), "a", "acme/vpc/aws", ">= 2", "version requirements have changed")
	f.gives(f.open(Offline), "a", "acme/vpc/aws//sub", "", "source has changed")
	f.gives(f.open(Upgrade), "a", "acme/vpc/aws", "", "two")
	f.gives(f.open(Missing), "a", "acme/vpc/aws", "3.0.0-rc1", "candidate")
	f.gives(f.open(Missing), "a", "acme/vpc/aws", "4.0.0", "Available: 3.0.0-rc1, 2.0.0, 1.0.0")
	f.gives(f.open(Missing), "a", "acme/other/aws", "", "no such module")
	f.gives(f.open(Offline), "a", "acme/vpc/aws", "3.0.0-rc1", "candidate")
}

func TestLocationInTheBodyWithAWildcardFolder(t *testing.T) {
	f := newFixture(t)
	archive := f.AddModule("acme/vpc/aws", "1.0.0", map[string]string{"vpc-abc123/sub/main.tf": "inner"})
	f.PutJSON("/v1/modules/acme/vpc/aws/1.0.0/download", registrytest.Object{"location": f.URL + archive + "//*?token=CANARY"})
	f.gives(f.open(Missing), "a", "acme/vpc/aws//sub", "", "inner")
	f.gives(f.open(Offline), "a", "acme/vpc/aws//sub", "", "inner")
}

func TestGitModules(t *testing.T) {
	f, repository, git := newFixture(t), t.TempDir(), testenv.Need(t, "git")
	script := exec.Command(testenv.Need(t, "sh"), "-ec", `git init -q -b main m.git; cd m.git; mkdir sub
		for v in v1 v2; do printf $v >sub/main.tf; git add .; git -c user.name=t -c user.email=t@example.com commit -qm $v; git tag $v; done`)
	script.Dir = repository
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	remote := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + repository, "GIT_HTTP_EXPORT_ALL=1"}})
	defer remote.Close()
	base := "git::http://user:CANARY@" + remote.Listener.Addr().String()
	f.gives(f.open(Missing), "a", base+"/m.git//sub", "", "v2")
	f.gives(f.open(Missing), "a", base+"/m.git//sub?ref=v1&depth=1", "", "v1")
	f.gives(f.open(Missing), "a", base+"/m.git//sub?ref=v3", "", "Failed to download")
	f.gives(f.open(Missing), "a", base+"/absent.git", "", "Failed to download")
	f.gives(f.open(Missing), "a", base+"/m.git//absent", "", "must name one folder")
	f.gives(f.open(Missing), "a", base+"/m.git", "1.0.0", "?ref=")
	f.gives(f.open(Offline), "a", base+"/m.git//sub?ref=v1&depth=1", "", "v1")
}

func TestArchivesOverHTTPAndS3(t *testing.T) {
	f := newFixture(t)
	archive := registrytest.Zip(t, map[string]string{"main.tf": "zipped"})
	location := f.Put("/files/m", archive) + "?archive=zip"
	f.Handle("/vanity", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Terraform-Get", location) })
	f.gives(f.open(Missing), "a", location, "", "zipped")
	f.gives(f.open(Missing), "b", f.URL+"/vanity", "", "zipped")

	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/bucket/m.zip" && strings.Contains(r.Header.Get("Authorization"), "Credential=id/") {
			_, _ = w.Write(archive)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer bucket.Close()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", bucket.URL)
	const keys = "?aws_access_key_id=id&aws_access_key_secret=CANARY"
	f.gives(f.open(Missing), "c", "s3::"+bucket.URL+"/bucket/m.zip"+keys, "", "zipped")
	f.gives(f.open(Missing), "d", "s3::"+bucket.URL+"/bucket/other.zip"+keys, "", "403")
}

func TestBadArchivesLeaveNothing(t *testing.T) {
	f := newFixture(t)
	var huge bytes.Buffer
	w := zip.NewWriter(&huge)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "main.tf", Method: zip.Deflate, UncompressedSize64: maxUnpackedBytes + 1}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	escaping := f.Put("/files/escaping.zip", registrytest.Zip(t, map[string]string{"a.tf": "", "z/../../../outside": ""}))
	hugeURL := f.Put("/files/huge.zip", huge.Bytes())
	f.Handle("/vanity", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Terraform-Get", hugeURL) })
	for source, want := range map[string]string{
		escaping: "contains '..'", hugeURL: "larger than limit", f.URL + "/vanity": "larger than limit",
		f.URL + "/files/absent.zip?token=CANARY": "404", escaping + "?checksum=md5:" + strings.Repeat("0", 32): "did not match",
	} {
		f.gives(f.open(Missing), "a", source, "", want)
		if left, _ := os.ReadDir(filepath.Dir(f.dir)); len(left) > 0 {
			t.Errorf("%s left %v", source, left)
		}
	}
}
