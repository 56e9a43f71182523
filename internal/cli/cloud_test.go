package cli_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/test/backendtest/servers"
	"loam/internal/test/backendtest/tfe"
)

type serviceKey struct{}

// TestCloud runs testdata/cloud/*.txtar, each with a fake of HCP Terraform at tfe.test, which is all that it can reach.
//
//	execution ORGANIZATION WORKSPACE MODE [VERSION]   set a workspace's execution mode and Terraform version
func TestCloud(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its certificates from SSL_CERT_FILE")
	}
	t.Parallel()
	params := scriptParams(t, "cloud")
	isolated := params.Setup
	params.Setup = func(env *testscript.Env) error {
		service := tfe.New(tfe.Options{})
		env.Values[serviceKey{}] = service
		for _, variable := range servers.TFE(env.T().(testing.TB), service) {
			name, value, _ := strings.Cut(variable, "=")
			env.Setenv(name, value)
		}
		env.Setenv("TF_CLOUD_HOSTNAME", tfe.Host)
		return isolated(env)
	}
	params.Cmds["execution"] = func(ts *testscript.TestScript, _ bool, args []string) {
		if !ts.Value(serviceKey{}).(*tfe.Service).SetMode(args[0], args[1], args[2], strings.Join(args[3:], " ")) {
			ts.Fatalf("there is no such workspace")
		}
	}
	testscript.Run(t, params)
}
