package encryption

import (
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/test/keytest"
)

func load(t *testing.T, code, environment string, env ...string) (Config, diag.List) {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(code), "main.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	h := host.New(t.TempDir(), env).With(Variable, environment)
	keytest.WritePrograms(t, h.Dir())
	empty := func([]hcl.Expression, ...string) (*hcl.EvalContext, diag.List) { return &hcl.EvalContext{}, nil }
	return Load(t.Context(), h.With("HOME", h.Dir()), &hcl.Block{Body: file.Body}, empty)
}

func mustLoad(t *testing.T, code, environment string, env ...string) Config {
	t.Helper()
	c, diags := load(t, code, environment, env...)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return c
}

const methods = `
key_provider "pbkdf2" "k" {
  passphrase    = "correct horse battery staple"
  iterations    = 200000
  hash_function = "sha256"
}
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
method "unencrypted" "u" {}
`

func TestReadsWhatOpenTofuWroteWithAChainAndAnAlias(t *testing.T) {
	c := mustLoad(t, `
key_provider "pbkdf2" "k" { passphrase = "correct horse battery staple" }
key_provider "pbkdf2" "c" {
  chain                    = key_provider.pbkdf2.k
  encrypted_metadata_alias = "al"
}
method "aes_gcm" "m" {
  keys = key_provider.pbkdf2.c
  aad  = [1, 2]
}
state { method = method.aes_gcm.m }`, "")
	data, _ := os.ReadFile("testdata/opentofu.tfstate")
	if plain, _, err := c.State.Decrypt(data); err != nil || !strings.Contains(string(plain), `"terraform_data"`) {
		t.Errorf("got %s, %v", plain, err)
	}
}

func TestWhoReadsWhat(t *testing.T) {
	const plain = `{"serial":3,"lineage":"l","secret":"hunter2"}`
	const encrypting = methods + "state { method = method.aes_gcm.m }"
	sealed, err := mustLoad(t, encrypting, "").State.Encrypt([]byte(plain))
	if err != nil || !strings.HasPrefix(string(sealed), `{"serial":3,"lineage":"l","meta"`) || strings.Contains(string(sealed), "hunter2") {
		t.Fatalf("got %s, %v", sealed, err)
	}
	const migrating = methods + "state {\n method = method.aes_gcm.m\n fallback { method = method.unencrypted.u }\n}"
	for _, test := range []struct{ code, environment, data, want string }{
		{encrypting, "", string(sealed), "read"},
		{methods, `{"state": {"method": "method.aes_gcm.m"}}`, string(sealed), "read"},
		{migrating, "", plain, "fallback"},
		{"", "", plain, "read"},
		{"", "", string(sealed), "it is encrypted"},
		{encrypting, "", plain, "it is not encrypted"},
		{encrypting, "", string(sealed[:len(sealed)-40]), "truncated"},
		{encrypting, `key_provider "pbkdf2" "k" { passphrase = "another long passphrase" }`, string(sealed), "the key is wrong"},
		{encrypting, `key_provider "pbkdf2" "k" { encrypted_metadata_alias = "x" }`, string(sealed), "a key provider named x"},
	} {
		got, byFallback, err := mustLoad(t, test.code, test.environment).State.Decrypt([]byte(test.data))
		outcome := map[bool]string{false: "read", true: "fallback"}[byFallback]
		if err != nil {
			outcome = err.Error()
		}
		if !strings.Contains(outcome, test.want) || err == nil && string(got) != plain {
			t.Errorf("got %s %s, want %s", outcome, got, test.want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	const use = "state { method = method.aes_gcm.m }\n"
	for _, test := range [][2]string{
		{"", "No method is named"},
		{"state {\n enforced = false\n method = method.unencrypted.u\n}", "forbidden"},
		{"state { method = key_provider.pbkdf2.k }", "method.TYPE.NAME"},
		{"state { method = method.aes_gcm.typo }", `"typo"`},
		{use + use, "Duplicate block"},
		{use + `key_provider "pbkdf2" "k" { passphrase = "hunter2" }`, "too short"},
		{use + `key_provider "pbkdf2" "k" { iterations = "hunter2" }`, "must be a known number"},
		{use + `key_provider "pbkdf2" "k" { chain = key_provider.pbkdf2.k }`, "Circular"},
		{provided("static", ""), `not "static"`},
		{provided("openbao", ""), `Set "key_name"`},
		{provided("openbao", `key_name = "k"; key_length = 24`), "16, 32 or 64"},
		{provided("openbao", `key_name = "k"; associated_data = "hunter2!"`), "base64"},
		{provided("gcp_kms", googleKey), `Set "key_length"`},
		{provided("gcp_kms", googleKey+`key_length = 1025`), "1 to 1024"},
		{provided("gcp_kms", `kms_encryption_key = "hunter2"; key_length = 32`), "projects/P"},
		{provided("gcp_kms", googleKey+`key_length = 32; bucket = "b"`), `"bucket" is not expected`},
		{provided("azure_vault", `vault_uri = "http://loam.vault.azure.net"`), "https://NAME"},
		{provided("azure_vault", `vault_uri = "https://loam.vault.azure.net"; key_length = 32; vault_key_name = "a/b"`), "hyphens"},
		{provided("azure_vault", azureHSM+`symmetric = true`), `Set "symmetric_key_size"`},
		{provided("external", `command = []`), "a list of a program"},
		{provided("external", `command = "hunter2"`), "list of string"},
		{"state { method = method.external.e }\n" + `method "external" "e" { encrypt_command = ["e"] }`, `Set "decrypt_command"`},
	} {
		_, diags := load(t, methods+"state { enforced = true }", test[0])
		if !diags.HasErrors() || !strings.Contains(diags.Errs()[0].Error(), test[1]) || strings.Contains(diags.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", test[0], diags, test[1])
		}
	}
}

func FuzzEnvelope(f *testing.F) {
	data, _ := os.ReadFile("testdata/opentofu.tfstate")
	for i := 0; i < len(data); i += 13 {
		f.Add(string(data[:i]) + `0"[}a`[i%5:][:1] + string(data[i+1:]))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if plain, _, err := (*Cipher)(nil).Decrypt([]byte(text)); err == nil && string(plain) != text {
			t.Errorf("without a key, %q became %q", text, plain)
		}
	})
}
