package testenv

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"loam/internal/test/testprovider/cloud"
)

const configuration = `
terraform {
  required_providers {
    fake   = { source = "loam.test/loam/fake" }
    legacy = { source = "loam.test/loam/legacy" }
  }
}
ephemeral "fake_token" "t" { name = "t" }
provider "fake" { dir = "cloud" }
resource "fake_object" "parent" {
  name        = "parent"
  password_wo = ephemeral.fake_token.t.value
  settings    = {}
}
resource "fake_object" "child" {
  name    = provider::fake::join("", "chi", "ld")
  parents = [fake_object.parent.id]
  rule { port = 1 }
}
data "fake_object" "d" { id = fake_object.child.id }
resource "legacy_thing" "a" {
  name = data.fake_object.d.name
  note = "Hi"
  disk { gb = 1 }
  rule { port = 1 }
  route { to = "x" }
}
`

func TestReferenceToolsRunTheTestProviders(t *testing.T) {
	for _, tool := range []string{"terraform", "tofu"} {
		t.Run(tool, func(t *testing.T) {
			program, dir := Need(t, tool), t.TempDir()
			for name, content := range map[string]string{
				"main.tf": configuration,
				"rc":      string(OnlyFrom(Mirror(t))),
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			life := [][]string{{"init"}, {"apply", "-auto-approve"}, {"plan", "-detailed-exitcode"}, {"destroy", "-auto-approve"}}
			for _, args := range life {
				cmd := exec.Command(program, append(args, "-no-color")...)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "rc"), "CHECKPOINT_DISABLE=1")
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", args, err, out)
				}
			}
			calls, err := cloud.Cloud(filepath.Join(dir, "cloud")).Calls()
			var changes []string
			for _, call := range calls {
				if call.Event == cloud.Done && (call.Op == "create" || call.Op == "delete") {
					changes = append(changes, call.Op+" "+call.ID)
				}
			}
			if err != nil || !slices.Equal(changes, []string{"create parent-1", "create child-1", "delete child-1", "delete parent-1"}) {
				t.Errorf("the record has %q, %v", changes, err)
			}
		})
	}
}

func TestMoto(t *testing.T) {
	response, err := http.Get(Moto(t) + "/moto-api/data.json")
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Error(response.Status)
	}
}
