//go:build linux

package cli_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"loam/internal/install"
	"loam/internal/test/registrytest"
	"loam/internal/test/testenv"
)

func (u *registryUser) write(path, text string) {
	u.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		u.t.Fatal(err)
	}
}

func dockerAuth(scope, user, password string) string {
	return fmt.Sprintf(`"auths": {%q: {"auth": %q}}`, scope, base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
}

// newOCIUser has logged in to a real registry, which mirrors all providers.
func newOCIUser(t *testing.T) (*registryUser, *registrytest.OCI) {
	u := newRegistryUser(t)
	oci := u.RealOCI("me", "CANARY")
	u.write(u.home+"/.docker/config.json", "{"+dockerAuth(oci.Host, "me", "CANARY")+"}")
	u.write(u.home+"/.terraform.d/oci.tfrc", `provider_installation {
  oci_mirror { repository_template = "`+oci.Host+`/${hostname}/${namespace}/${type}" }
}`)
	return u, oci
}

func TestOCIFolderIsInterchangeableWithTofu(t *testing.T) {
	tofu := testenv.Need(t, "tofu")
	u, oci := newOCIUser(t)
	for _, version := range []string{"1.0.0", "1.1.0+b.1", "2.0.0"} {
		oci.Provider("registry.opentofu.org/acme/a", version, version)
	}
	u.AddProvider("acme/a", "1.1.0+b.1", "1.1.0+b.1")
	digest := oci.Module("net", "v1", map[string]string{"main.tf": `module "inner" { source = "./sub" }`, "sub/main.tf": "# old"})
	oci.Module("net", "latest", map[string]string{"main.tf": "# new"})
	u.AddModule("acme/net/aws", "1.0.0", nil)
	u.PutJSON("/v1/modules/acme/net/aws/1.0.0/download", registrytest.Object{"location": "oci://" + oci.Host + "/net?digest=" + digest})
	files := map[string]string{"main.tf": fmt.Sprintf(`
terraform {
  required_providers {
    a = { source = "acme/a", version = "~> 1.0" }
  }
}
module "latest" { source = "oci://%s/net" }
module "tag" { source = "oci://%[1]s/net//sub?tag=v1" }
module "digest" { source = "oci://%[1]s/net?digest=%s" }
module "listed" { source = "acme/net/aws" }
`, oci.Host, digest)}
	const lock = ".terraform.lock.hcl"
	ours, theirs := u.folder(files), u.folder(files)
	u.run(ours, "loam", "init")
	u.run(theirs, tofu, "init")
	u.same(lock, ours, theirs)
	for _, name := range []string{"modules.json", "latest/main.tf", "tag/sub/main.tf", "digest/sub/main.tf", "listed/sub/main.tf"} {
		u.same(".terraform/modules/"+name, ours, theirs)
	}
	output := u.run(theirs, "loam", "init", "-lockfile=readonly") + u.run(ours, tofu, "init", "-lockfile=readonly")
	if strings.Contains(output, "Downloading") || strings.Count(output, "previously-installed") != 2 {
		t.Errorf("switching tools took downloads:\n%s", output)
	}

	// For all platforms, the mirror gives the hashes that the origin does. Each tool installs afresh by the other's lock file.
	platforms := []string{"providers", "lock", "-platform=" + registrytest.OtherPlatform}
	u.run(ours, "loam", append(platforms, "-oci-mirror="+oci.Host+"/{hostname}/{namespace}/{type}")...)
	u.run(theirs, tofu, platforms...)
	u.same(lock, ours, theirs)
	for dir, program := range map[string]string{ours: tofu, theirs: "loam"} {
		if err := errors.Join(os.RemoveAll(dir+"/.terraform"), os.RemoveAll(u.home+"/.cache")); err != nil {
			t.Fatal(err)
		}
		if output := u.run(dir, program, "init", "-lockfile=readonly"); !strings.Contains(output, "v1.1.0+b.1 (verified checksum)") {
			t.Errorf("%s did not install from the mirror:\n%s", program, output)
		}
	}
	u.run(ours, "loam", "providers", "mirror", "mirror")
	u.run(theirs, tofu, "providers", "mirror", "mirror")
	u.same("mirror/registry.opentofu.org/acme/a/index.json", ours, theirs)

	u.write(u.home+"/.docker/config.json", "{"+dockerAuth(oci.Host, "me", "CANARY-wrong")+"}")
	refusal, err := u.command(ours, "loam", "get", "-update").CombinedOutput()
	if text := string(refusal); err == nil || !strings.Contains(text, ".docker/config.json") || strings.Contains(text, "CANARY") {
		t.Errorf("with a wrong password: %v\n%s", err, text)
	}
}

func TestOCIProviderAndModuleRun(t *testing.T) {
	tofu := testenv.Need(t, "tofu")
	u, oci := newOCIUser(t)
	program, err := os.ReadFile(testenv.ProviderPath(t, testenv.RealMirror(t), "registry.terraform.io/hashicorp/null"))
	if err != nil {
		t.Fatal(err)
	}
	const repository = "registry.opentofu.org/hashicorp/null"
	layer := oci.Zip(repository, map[string]string{"terraform-provider-null": string(program)})
	oci.Index(repository, "3.0.0", registrytest.ProviderArtifact, oci.Target(repository, string(install.ThisPlatform), layer))
	oci.Module("net", "v1", map[string]string{"main.tf": `resource "null_resource" "a" {}`})
	oci.Module("net", "v2", map[string]string{"main.tf": `
resource "null_resource" "b" {}
moved {
  from = null_resource.a
  to   = null_resource.b
}`})
	dir := u.folder(map[string]string{"main.tf": `
variable "tag" { default = "v1" }
module "net" {
  source = "oci://` + oci.Host + `/net?tag=${var.tag}"
  count  = 2
}`, "a.tftest.hcl": "run \"a\" {\n module { source = \"./tested\" }\n}"})
	u.write(dir+"/tested/main.tf", `module "net" { source = "oci://`+oci.Host+`/net?tag=v2" }`)
	says := func(want, program string, args ...string) {
		t.Helper()
		if output := u.run(dir, program, args...); !strings.Contains(output, want) {
			t.Errorf("%s %v does not say %q:\n%s", program, args, want, output)
		}
	}
	says("2 to add", "loam", "plan", "-out=saved")
	says("2 added", "loam", "apply", "saved")
	says("1 passed", "loam", "test")
	says("No changes", tofu, "plan")
	says("has moved to module.net[1].null_resource.b", "loam", "apply", "-auto-approve", "-var=tag=v2")
	says("2 destroyed", tofu, "destroy", "-auto-approve", "-var=tag=v2")
	output, err := u.command(dir, "loam", "validate", "-portable=terraform", "-var=tag=v2").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "a module from an OCI registry") {
		t.Errorf("-portable: %v\n%s", err, output)
	}

	dir = u.folder(map[string]string{"loam.hcl": `root "a" { path = "a" }` + "\n" + `root "b" { path = "b" }`})
	for _, root := range []string{"a", "b"} {
		u.write(filepath.Join(dir, root, "main.tf"), `module "net" { source = "oci://`+oci.Host+`/net?tag=v1" }`)
	}
	u.run(dir, "loam", "apply", "-all", "-auto-approve")
	for _, root := range []string{"a", "b"} {
		says("module.net.null_resource.a", "loam", "-chdir="+root, "state", "list")
	}
}

func TestOCILoginIsTheOneThatTofuChooses(t *testing.T) {
	tofu := testenv.Need(t, "tofu")
	const docker, podman, runtime = ".docker/config.json", ".config/containers/auth.json", "run/containers/auth.json"
	const rc, beside = ".terraform.d/a.tfrc", ".terraform.d/x"
	auth := func(scope, user string) string { return "{" + dockerAuth(scope, user, "p") + "}" }
	block := func(scope string) string {
		return `oci_credentials "` + scope + `" { username = "block", password = "p" }`
	}
	defaults := func(body string) string { return "oci_default_credentials { " + body + " }" }
	type files = map[string]string
	for i, c := range []struct {
		want string
		files
	}{
		{"runtime", files{runtime: auth("HOST", "runtime"), podman: auth("HOST", "podman")}},
		{"podman", files{podman: auth("HOST", "podman"), docker: auth("HOST", "docker")}},
		{"docker", files{docker: auth("HOST", "docker"), ".dockercfg": auth("HOST", "old"), podman: auth("HOST/team/ne", "part")}},
		{"old", files{rc: block("HOST/team"), ".dockercfg": auth("HOST/team/net", "old")}},
		{"block", files{rc: block("HOST"), runtime: auth("HOST", "runtime")}},
		{"docker", files{docker: "{" + dockerAuth("HOST", "docker", "p") + `, "credHelpers": {"HOST": "one"}}`}},
		{"one", files{podman: `{"credHelpers": {"HOST": "one"}, "credsStore": "two"}`, docker: auth("HOST", "docker")}},
		{"two", files{docker: `{"auths": {"HOST": {}}, "credHelpers": {"HOST/team": "one"}, "credsStore": "two"}`}},
		{"one", files{rc: defaults(`docker_credentials_helper = "one"`), docker: `{"credsStore": "two"}`}},
		{"x", files{rc: defaults(`docker_style_config_files = ["x"]`), beside: auth("HOST", "x"), docker: auth("HOST/team", "docker")}},
		{"", files{rc: defaults(`docker_style_config_files = []`), docker: auth("HOST", "docker")}},
		{"", files{rc: defaults(`discover_ambient_credentials = false`), docker: auth("HOST", "docker")}},
		{"", files{docker: auth("127.0.0.1", "portless"), podman: auth("https://HOST", "url")}},
	} {
		t.Run(fmt.Sprint(i, c.want), func(t *testing.T) {
			u := newRegistryUser(t)
			var user atomic.Value
			challenge := func(w http.ResponseWriter, r *http.Request) {
				name, _, _ := r.BasicAuth()
				user.Store(name)
				w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				w.WriteHeader(http.StatusUnauthorized)
			}
			u.Handle("/v2/", challenge)
			u.Handle("/v2/team/net/manifests/latest", challenge)
			for name, text := range c.files {
				u.write(filepath.Join(u.home, name), strings.ReplaceAll(text, "HOST", u.Host))
			}
			for _, name := range []string{"one", "two"} {
				u.write(u.home+"/docker-credential-"+name, "#!/bin/sh\n"+`echo '{"Username": "`+name+`", "Secret": "p"}'`)
			}
			for _, program := range []string{tofu, "loam"} {
				user.Store("no request")
				cmd := u.command(u.folder(files{"main.tf": `module "m" { source = "oci://HOST/team/net" }`}), program, "get")
				cmd.Env = append(cmd.Env, "XDG_RUNTIME_DIR="+u.home+"/run", "PATH="+u.home+":"+os.Getenv("PATH"))
				if output, _ := cmd.CombinedOutput(); user.Load() != c.want {
					t.Errorf("%s came as %q:\n%s", program, user.Load(), output)
				}
			}
		})
	}
}
