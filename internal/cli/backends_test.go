package cli_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/backendtest/servers"
	"loam/internal/test/testenv"
)

// TestBackends runs testdata/backends/*.txtar on each remote backend. A script finds the backend
// block in backend.txt, and a terraform_remote_state for the same state in remote.txt.
// The condition "bare" holds for a backend with one workspace, and no room for a journal or a history.
func TestBackends(t *testing.T) {
	testenv.Need(t, "terraform")
	for name, start := range map[string]func(testing.TB) servers.Server{
		"s3": servers.S3, "dynamodb": func(t testing.TB) servers.Server { return servers.S3(t).WithDynamoDB() },
		"pg": postgresForEachScript, "http": servers.HTTP, "gcs": servers.GCS, "azurerm": servers.AzureCloud,
		"cloud": servers.Cloud,
	} {
		t.Run(name, func(t *testing.T) {
			if (name == "azurerm" || name == "cloud") && runtime.GOOS != "linux" {
				t.Skip("only Linux takes its certificates from SSL_CERT_FILE")
			}
			t.Parallel()
			server := start(t)
			testscript.Run(t, testscript.Params{
				Dir:                 filepath.Join("testdata", "backends"),
				RequireExplicitExec: true,
				Cmds:                map[string]func(*testscript.TestScript, bool, []string){"await": await},
				Condition: func(condition string) (bool, error) {
					return condition == name || condition == "bare" && (name == "http" || name == "cloud"), nil
				},
				Setup: func(env *testscript.Env) error {
					config := server(filepath.Base(env.WorkDir))
					for _, variable := range config.Env {
						name, value, _ := strings.Cut(variable, "=")
						env.Setenv(name, value)
					}
					remote := "data \"terraform_remote_state\" \"it\" {\nbackend = \"" + config.Type + "\"\nconfig = " +
						string(hclwrite.TokensForValue(cty.ObjectVal(config.Settings)).Bytes()) + "\n}\n"
					return errors.Join(isolate(env, env.WorkDir),
						os.WriteFile(filepath.Join(env.WorkDir, "backend.txt"), []byte(config.Block()), 0o644),
						os.WriteFile(filepath.Join(env.WorkDir, "remote.txt"), []byte(remote), 0o644))
				},
			})
		})
	}
}

// postgresForEachScript keeps scripts apart: Terraform locks a whole database while it creates a workspace.
func postgresForEachScript(t testing.TB) servers.Server {
	return func(name string) servers.Config { return servers.Postgres(t)(name) }
}
