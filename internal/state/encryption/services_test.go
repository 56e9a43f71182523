package encryption

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"loam/internal/host"
	"loam/internal/test/backendtest"
	"loam/internal/test/keytest"
	"loam/internal/test/testenv"
)

// These are arguments, each ended by a semicolon.
const (
	googleKey   = `kms_encryption_key = "projects/p/locations/l/keyRings/r/cryptoKeys/k";`
	googleLogin = `key_length = 32; access_token = "` + keytest.Token + `";`
	azureLogin  = `vault_key_name = "k"; key_length = 32; client_id = "c"; client_secret = "` + keytest.Token + `"; use_cli = false;`
	azureVault  = `vault_uri = "https://loam.vault.azure.net";` + azureLogin
	azureHSM    = `vault_uri = "https://loam.managedhsm.azure.net/";` + azureLogin
	baoKey      = `key_name = "k"; address = "https://bao.test"; token = "` + keytest.Token + `";`
	programs    = `encrypt_command = ["./cipher", "encrypt"]; decrypt_command = ["./cipher", "decrypt"];`

	someState = `{"version":4,"serial":1,"lineage":"l","resources":[{"mode":"managed","type":"terraform_data","name":"ours",
		"provider":"provider[\"terraform.io/builtin/terraform\"]","instances":[{"attributes":{"id":"1"}}]}]}`
)

func block(header, arguments string) string {
	return header + " {\n" + strings.ReplaceAll(arguments, ";", "\n") + "\n}\n"
}

// provided encrypts the state with AES-GCM, and a key provider of this kind.
func provided(kind, arguments string) string {
	return block(`key_provider "`+kind+`" "p"`, arguments) + block(`method "aes_gcm" "p"`, "keys = key_provider."+kind+".p") +
		block("state", "method = method.aes_gcm.p")
}

func external(arguments string) string {
	return block(`method "external" "e"`, arguments) + block("state", "method = method.external.e")
}

func withServices(t *testing.T, dir string) []string {
	return append(keytest.Start(t, dir), "ARM_TENANT_ID=tenant", "PATH="+os.Getenv("PATH"))
}

func TestStatesGoBackAndForthWithOpenTofu(t *testing.T) {
	tofu := testenv.Need(t, "tofu")
	backendtest.Poison(t, "HTTPS_PROXY", "SSL_CERT_FILE", "BAO_TOKEN", "BAO_NAMESPACE", "ARM_TENANT_ID", "GOOGLE_CREDENTIALS")
	for name, test := range map[string]struct {
		settings string
		env      []string
	}{
		"gcp_kms": {settings: provided("gcp_kms", googleKey+googleLogin+`encrypted_metadata_alias = "alias"`)},
		"impersonating": {provided("gcp_kms", googleKey+`key_length = 16; impersonate_service_account = "a@b"`),
			[]string{"GOOGLE_OAUTH_ACCESS_TOKEN=other"}},
		"azure_vault": {settings: provided("azure_vault", azureVault)},
		"symmetric":   {settings: provided("azure_vault", azureHSM+"symmetric = true; symmetric_key_size = 192")},
		"openbao": {provided("openbao", `key_name = "k"; transit_engine_path = "/a/b"; key_length = 16`),
			[]string{"BAO_ADDR=https://bao.test", "VAULT_TOKEN=" + keytest.Token, "BAO_NAMESPACE=team"}},
		"external": {settings: provided("external", `command = ["./keys", "same"]`)},
		"chained": {settings: block(`key_provider "external" "first"`, `command = ["./keys", "same"]`) +
			provided("pbkdf2", `chain = key_provider.external.first; iterations = 200000; hash_function = "sha256"`)},
		"method": {settings: external(programs)},
		"method and keys": {settings: block(`key_provider "external" "p"`, `command = ["./keys"]`) +
			external(programs+"keys = key_provider.external.p")},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			keytest.WritePrograms(t, dir)
			env, path := append(withServices(t, dir), test.env...), filepath.Join(dir, "terraform.tfstate")
			sealed, err := mustLoad(t, test.settings, "", env...).State.Encrypt([]byte(someState))
			backendtest.OK(t, err)
			backendtest.OK(t, os.WriteFile(path, sealed, 0o600))

			move := exec.Command(tofu, "state", "mv", "terraform_data.ours", "terraform_data.theirs")
			move.Dir, move.Env = dir, slices.Concat(env, []string{Variable + "=" + test.settings, "HOME=" + dir})
			if output, err := move.CombinedOutput(); err != nil {
				t.Fatalf("%s", output)
			}
			sealed, _ = os.ReadFile(path)
			plain, _, err := mustLoad(t, test.settings, "", env...).State.Decrypt(sealed)
			if err != nil || !bytes.Contains(plain, []byte("theirs")) {
				t.Errorf("got %s, %v", plain, err)
			}
		})
	}
}

func TestWhichSettingsOpenAKey(t *testing.T) {
	const google, bao = googleKey + googleLogin + `additional_authenticated_data = "YQ==";`, baoKey + `associated_data = "YQ==";`
	env := withServices(t, t.TempDir())
	authority := host.New("", env).Getenv("SSL_CERT_FILE")
	for _, test := range []struct{ kind, writer, old, new, env, want string }{
		{kind: "gcp_kms", writer: google},
		{kind: "gcp_kms", writer: google, old: `Keys/k`, new: `Keys/k/cryptoKeyVersions/2`},
		{kind: "gcp_kms", writer: google, old: "YQ==", new: "Yg==", want: "Cloud KMS at cloudkms.googleapis.com: it answered 400"},
		{kind: "gcp_kms", writer: google, old: "fake-", new: "other-", want: "invalid authentication"},
		{kind: "azure_vault", writer: azureHSM + "symmetric = true; symmetric_key_size = 128", old: "= true", new: "= false"},
		{kind: "azure_vault", writer: azureVault, old: `"k"`, new: `"other"`, want: "it answered 400"},
		{kind: "azure_vault", writer: azureVault, old: "fake-", new: "other-", want: "invalid_client"},
		{kind: "openbao", writer: bao},
		{kind: "openbao", writer: bao, old: "YQ==", new: "Yg==", want: "it answered 400"},
		{kind: "openbao", writer: bao, old: "fake-", new: "other-", want: "403 permission denied"},
		{kind: "openbao", writer: bao, old: "https://", new: "hunter2@", want: "must be a URL"},
		{kind: "openbao", writer: bao, old: "bao.test", new: "bao.test/no", env: "BAO_AGENT_ADDR=https://bao.test"},
		{kind: "openbao", writer: bao, env: "BAO_NAMESPACE=other", want: "it answered 400"},
		{kind: "openbao", writer: bao, env: "SSL_CERT_FILE=none", want: "unknown authority"},
		{kind: "openbao", writer: bao, env: "SSL_CERT_FILE=none VAULT_CACERT=" + authority},
		{kind: "openbao", writer: bao, env: "SSL_CERT_FILE=none BAO_CAPATH=" + filepath.Dir(authority)},
		{kind: "openbao", writer: bao, env: "SSL_CERT_FILE=none BAO_SKIP_VERIFY=1"},
		{kind: "openbao", writer: bao, env: "BAO_CACERT=none", want: "no certificate"},
		{kind: "openbao", writer: bao, env: "BAO_TLS_SERVER_NAME=other.test", want: "not other.test"},
		{kind: "openbao", writer: bao, env: "BAO_CLIENT_KEY=hunter2", want: "PEM files"},
	} {
		sealed, err := mustLoad(t, provided(test.kind, test.writer), "", env...).State.Encrypt([]byte(someState))
		backendtest.OK(t, err)
		reader := provided(test.kind, strings.Replace(test.writer, test.old, test.new, 1))
		plain, _, err := mustLoad(t, reader, "", slices.Concat(env, strings.Fields(test.env))...).State.Decrypt(sealed)
		said := fmt.Sprint(err)
		if (test.want == "") != (string(plain) == someState) || !strings.Contains(said, test.want) || strings.Contains(said, "hunter2") {
			t.Errorf("%+v: %s", test, said)
		}
	}
}

func TestAServiceThatMisbehaves(t *testing.T) {
	const dataKey = `{"data": {"plaintext": "AQIDBAUGBwgJCgsMDQ4PEA==", "ciphertext": "vault:v1:AA=="}}`
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	type reply struct {
		status int
		body   string
	}
	for _, test := range []struct {
		arguments, want string
		replies         []reply
	}{
		{"", "<nil>", []reply{{503, ""}, {200, dataKey}}},
		{"", "redirects to 127.0.0.1", []reply{{307, ""}}},
		{"", "it answered 403", []reply{{403, "X-Vault-Token: hunter2"}}},
		{"", "not as the service documents", []reply{{200, `{"data": {"plaintext": "hunter2"}}`}}},
		{"", "not as the service documents", []reply{{200, `{"data": {"plaintext": "AQIDBAUGBwgJCgsMDQ4PEA=="}}`}}},
		{`associated_data = "YQ=="`, "may not take associated_data", []reply{{200, dataKey}, {400, ""}}},
	} {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			next := test.replies[min(int(asked.Add(1)), len(test.replies))-1]
			if next.status == http.StatusTemporaryRedirect {
				w.Header().Set("Location", elsewhere.URL)
			}
			w.WriteHeader(next.status)
			_, _ = io.WriteString(w, next.body)
		}))
		c := mustLoad(t, provided("openbao", `key_name = "k"; key_length = 16;`+test.arguments), "", "BAO_ADDR="+server.URL).State
		for range 2 {
			_, err := c.Encrypt([]byte(someState))
			if said := fmt.Sprint(err); !strings.Contains(said, test.want) || strings.Contains(said, "hunter2") {
				t.Errorf("got %v, want %s", err, test.want)
			}
		}
		if server.Close(); int(asked.Load()) != len(test.replies) {
			t.Errorf("%s: asked %d times", test.want, asked.Load())
		}
	}
}
