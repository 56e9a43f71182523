package generated

import (
	"fmt"
	"os"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/state/encryption"
	"loam/internal/test/generated/program"
	"loam/internal/test/keytest"
)

const stepsEncrypted = "steps under an external key provider or method"

// sealing is how a tool's states and plans are encrypted. The zero value leaves them plain.
type sealing struct {
	settings string
	cipher   *encryption.Cipher // refuses a plain state
}

var sealings = map[program.Encryption]string{
	program.ExternalKeys: `
key_provider "external" "k" { command = ["%s/keys", "same"] }
method "aes_gcm" "m" { keys = key_provider.external.k }
state { method = method.aes_gcm.m }
plan { method = method.aes_gcm.m }`,
	program.ExternalMethod: `
method "external" "m" {
  encrypt_command = ["%s/cipher", "encrypt"]
  decrypt_command = ["%[1]s/cipher", "decrypt"]
}
state { method = method.external.m }
plan { method = method.external.m }`,
}

// newSealing writes the programs into the folder.
func newSealing(t *testing.T, dir string, kind program.Encryption) sealing {
	if kind == "" || !*useExpect { // a build without -expect has no external programs either
		return sealing{}
	}
	keytest.WritePrograms(t, dir)
	settings := fmt.Sprintf(sealings[kind], dir)
	h := host.New(dir, []string{"PATH=" + os.Getenv("PATH"), encryption.Variable + "=" + settings})
	noVariables := func([]hcl.Expression, ...string) (*hcl.EvalContext, diag.List) { return &hcl.EvalContext{}, nil }
	loaded, diags := encryption.Load(t.Context(), h, nil, noVariables)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return sealing{settings, loaded.State}
}
