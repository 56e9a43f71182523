package encryption

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"loam/internal/test/backendtest"
	"loam/internal/test/testenv"
)

func TestAKMSKeyIsSharedWithOpenTofu(t *testing.T) {
	tofu, moto, dir := testenv.Need(t, "tofu"), testenv.Moto(t), t.TempDir()
	backendtest.Poison(t, "AWS_ENDPOINT_URL_KMS", Variable)
	made, err := kms.New(kms.Options{
		Region: "us-east-1", BaseEndpoint: &moto, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	}).CreateKey(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	settings := fmt.Sprintf(`
key_provider "aws_kms" "k" {
  kms_key_id                  = %q
  key_spec                    = "AES_256"
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  endpoints { sts = %q }
}
method "aes_gcm" "m" { keys = key_provider.aws_kms.k }
state { method = method.aes_gcm.m }`, *made.KeyMetadata.KeyId, moto)

	path := filepath.Join(dir, "terraform.tfstate")
	c := mustLoad(t, "", settings, "AWS_ENDPOINT_URL="+moto, "AWS_EC2_METADATA_DISABLED=true").State
	sealed, err := c.Encrypt([]byte(`{"version":4,"serial":1,"lineage":"l","resources":[{
		"mode":"managed","type":"terraform_data","name":"ours",
		"provider":"provider[\"terraform.io/builtin/terraform\"]","instances":[{"attributes":{"id":"1"}}]}]}`))
	if err != nil || os.WriteFile(path, sealed, 0o600) != nil {
		t.Fatal(err)
	}
	move := exec.Command(tofu, "state", "mv", "terraform_data.ours", "terraform_data.theirs")
	move.Dir, move.Env = dir, append(os.Environ(), Variable+"="+settings,
		"AWS_ENDPOINT_URL_KMS="+moto, "AWS_ENDPOINT_URL="+moto, "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1")
	if output, err := move.CombinedOutput(); err != nil {
		t.Fatalf("%s", output)
	}
	sealed, _ = os.ReadFile(path)
	if plain, _, err := c.Decrypt(sealed); err != nil || !bytes.Contains(plain, []byte(`"theirs"`)) {
		t.Errorf("got %s, %v", plain, err)
	}

	within := func(context string) *Cipher {
		text := strings.Replace(settings, "key_spec", "encryption_context = { env = \""+context+"\" }\nkey_spec", 1)
		return mustLoad(t, "", text, "AWS_ENDPOINT_URL="+moto, "AWS_EC2_METADATA_DISABLED=true").State
	}
	if sealed, err = within("live").Encrypt([]byte(`{"serial":1,"lineage":"l"}`)); err != nil {
		t.Fatal(err)
	}
	for context, opens := range map[string]bool{"live": true, "other": false} {
		if _, _, err := within(context).Decrypt(sealed); (err == nil) != opens {
			t.Errorf("with the context %s: %v", context, err)
		}
	}
}
