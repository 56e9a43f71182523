package project_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/install"
	"loam/internal/install/modules"
	"loam/internal/project"
	"loam/internal/test/backendtest/servers"
	"loam/internal/test/testenv"
)

const togetherConfig = `
terraform {
  required_providers {
    fake = { source = "loam.test/loam/fake" }
  }
}
variable "from_env" {}
variable "from_file" {}
module "child" { source = "./child" }

resource "fake_object" "own" { name = var.from_env }
resource "terraform_data" "size" { input = 1 }
resource "terraform_data" "later" {
  count = terraform_data.size.output
  provisioner "local-exec" {
    command = "echo $OWNER >ran; touch $MEETING/$OWNER; until [ -e $MEETING/go ]; do sleep 0.1; done"
  }
}
output "seen" {
  value = join(" ", [var.from_env, var.from_file, terraform.workspace, module.child.text, basename(path.cwd), basename(abspath("."))])
}
`

// Each project differs from the others, and from the process, in all that it can be told by.
// A provisioner of each waits for those of all the others, so they really are at work together.
func TestTwentyProjectsApplyAtOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the provisioner needs a Unix shell")
	}
	const count = 20
	mirror, meeting, s3 := testenv.Mirror(t), t.TempDir(), startRecordingS3(t)
	hosts := map[string]host.Host{}
	for i := range count {
		name := fmt.Sprintf("root%02d", i)
		hosts[name] = layOut(t, name, mirror).With("MEETING", meeting)
		if i%2 == 0 {
			write(t, hosts[name], ".terraform/environment", name)
		} else {
			hosts[name] = hosts[name].With("TF_WORKSPACE", name)
		}
		if i%3 == 0 {
			hosts[name] = s3.keepStateOf(t, hosts[name], name)
		}
	}
	for _, name := range []string{"TF_WORKSPACE", "TF_VAR_from_env", "TF_DATA_DIR", "AWS_PROFILE", "AWS_ACCESS_KEY_ID", "OWNER"} {
		t.Setenv(name, "process")
	}
	process := t.TempDir()
	t.Chdir(process)

	var running sync.WaitGroup
	var ended atomic.Bool
	for name, h := range hosts {
		running.Go(func() {
			defer ended.Store(true)
			applyAndCheck(t, name, h)
		})
	}
	for len(namesIn(t, meeting)) < count && !ended.Load() {
		time.Sleep(20 * time.Millisecond)
	}
	if ended.Load() {
		t.Error("a project ended before all were at work")
	}
	write(t, host.New(meeting, nil), "go", "")
	running.Wait()

	if left := namesIn(t, process); len(left) > 0 {
		t.Errorf("the process's folder holds %v", left)
	}
	s3.checkSigners(t, (count+2)/3)
}

func layOut(t *testing.T, name, mirror string) host.Host {
	dir := filepath.Join(t.TempDir(), name)
	h := host.New(dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "AWS_EC2_METADATA_DISABLED=true",
		"TF_CLI_CONFIG_FILE=mirror.tfrc", "FAKE_CLOUD_DIR=cloud", "TF_VAR_from_env=" + name, "OWNER=" + name,
	})
	for path, text := range map[string]string{
		"main.tf":          togetherConfig,
		"terraform.tfvars": fmt.Sprintf("from_file = %q", name),
		"child/main.tf":    `output "text" { value = file("${path.module}/text") }`,
		"child/text":       name,
		"cloud/.keep":      "",
		"mirror.tfrc":      string(testenv.OnlyFrom(mirror)),
	} {
		write(t, h, path, text)
	}
	return h
}

func applyAndCheck(t *testing.T, name string, h host.Host) {
	initial := open(t, h)
	_, diags := initial.Init(t.Context(), project.InitRequest{Modules: modules.Missing, Providers: install.Init})
	diags = append(diags, initial.Close()...)
	if diags.HasErrors() {
		t.Errorf("%s: init: %v", name, diags)
		return
	}
	outcome, diags := open(t, h).Converge(t.Context(), project.ApplyRequest{}, project.AutoApprove{})
	if diags.HasErrors() || outcome.Totals.Add != 3 {
		t.Errorf("%s added %d: %v", name, outcome.Totals.Add, diags)
		return
	}
	stored, diags := open(t, h).ReadState(t.Context())
	if stored == nil {
		t.Errorf("%s has no state: %v", name, diags)
		return
	}
	if seen, want := stored.Outputs["seen"].Value.AsString(), strings.TrimSpace(strings.Repeat(name+" ", 6)); seen != want {
		t.Errorf("%s saw %q", name, seen)
	}
	if ran, err := os.ReadFile(h.Path("ran")); string(ran) != name+"\n" {
		t.Errorf("the provisioner of %s wrote %q: %v", name, ran, err)
	}
	if made := namesIn(t, h.Path("cloud/objects")); !slices.Equal(made, []string{name + "-1.json"}) {
		t.Errorf("the provider of %s made %v", name, made)
	}
	_, err := os.Stat(h.Path("terraform.tfstate.d/" + name + "/terraform.tfstate"))
	if onS3 := h.Getenv("AWS_PROFILE") != ""; onS3 == (err == nil) {
		t.Errorf("%s: on S3 is %t, but its local state gives %v", name, onS3, err)
	}
}

// recordingS3 notes which access keys signed the requests about each project.
type recordingS3 struct {
	url     string
	mu      sync.Mutex
	signers map[string]map[string]bool
}

func startRecordingS3(t *testing.T) *recordingS3 {
	target, err := url.Parse(servers.S3(t)("").Settings["endpoints"].GetAttr("s3").AsString())
	if err != nil {
		t.Fatal(err)
	}
	s := &recordingS3{signers: map[string]map[string]bool{}}
	proxy := httputil.NewSingleHostReverseProxy(target)
	owner, signer := regexp.MustCompile(`root\d\d`), regexp.MustCompile(`Credential=[^/]*`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a request to delete many objects names them there
		r.Body = io.NopCloser(bytes.NewReader(body))
		name := cmp.Or(owner.FindString(r.URL.String()), string(owner.Find(body)))
		s.mu.Lock()
		if s.signers[name] == nil {
			s.signers[name] = map[string]bool{}
		}
		s.signers[name][signer.FindString(r.Header.Get("Authorization"))] = true
		s.mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// keepStateOf gives a project an S3 backend that only its environment completes.
func (s *recordingS3) keepStateOf(t *testing.T, h host.Host, name string) host.Host {
	settings := servers.Texts("bucket", "states", "key", name, "workspace_key_prefix", name)
	for _, flag := range []string{
		"use_lockfile", "use_path_style", "skip_metadata_api_check", "skip_credentials_validation", "skip_requesting_account_id",
	} {
		settings[flag] = cty.True
	}
	write(t, h, "backend.tf", servers.Config{Type: "s3", Settings: settings}.Block())
	profile := "[%s]\naws_access_key_id = %[1]s\naws_secret_access_key = secret\n"
	write(t, h, "home/.aws/credentials", fmt.Sprintf(profile, "default")+fmt.Sprintf(profile, name))
	write(t, h, "home/.aws/config", "[profile "+name+"]\nregion = us-east-1\n")
	return h.With("AWS_PROFILE", name).With("AWS_ENDPOINT_URL", s.url)
}

func (s *recordingS3) checkSigners(t *testing.T, projects int) {
	if len(s.signers) != projects {
		t.Errorf("S3 was asked about %d projects, not %d: %v", len(s.signers), projects, s.signers)
	}
	for name, signers := range s.signers {
		if !maps.Equal(signers, map[string]bool{"Credential=" + name: true}) {
			t.Errorf("the requests of %q were signed by %v", name, signers)
		}
	}
}
