package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"

	"loam/internal/test/registrytest"
	"loam/internal/test/testenv"
)

func TestExecInstallation(t *testing.T) {
	mirror := testenv.Mirror(t)
	tf, ctx := newClient(t), t.Context()
	check(t, tf.Get(ctx, tfexec.Update(true)))
	lock := filepath.Join(tf.WorkingDir(), ".terraform.lock.hcl")
	check(t, os.Remove(lock))
	check(t, tf.ProvidersLock(ctx, tfexec.FSMirror(mirror)))
	contains(t, "lock file", string(must(os.ReadFile(lock))(t)), `"h1:`)
}

func TestExecProvidersMirror(t *testing.T) {
	registry, dir, mirror := registrytest.Start(t), t.TempDir(), t.TempDir()
	registry.AddProvider("acme/thing", "1.2.3", "program")
	tf := must(tfexec.NewTerraform(dir, isolate(t)))(t)
	t.Setenv("SSL_CERT_FILE", registry.CertFile)
	write(t, filepath.Join(dir, "main.tf"),
		"terraform {\n required_providers {\n thing = { source = \""+registry.Host+"/acme/thing\" }\n }\n}\n")
	check(t, tf.ProvidersMirror(t.Context(), mirror))
	same(t, "archives", len(must(filepath.Glob(filepath.Join(mirror, "*", "acme", "thing", "*_1.2.3_*.zip")))(t)), 1)
}
