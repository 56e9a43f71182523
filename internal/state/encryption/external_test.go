package encryption

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"loam/internal/test/backendtest"
)

const (
	methodHeader = `echo '{"magic":"OpenTofu-External-Encryption-Method","version":1}'` + "\n"
	keysHeader   = `echo '{"magic":"OpenTofu-External-Key-Provider","version":1}'` + "\n"
)

func withShell(t *testing.T, settings string) *Cipher {
	return mustLoad(t, settings, "", "PATH="+os.Getenv("PATH"), "OWN=AQIDBAUGBwgJCgsMDQ4PEA==").State
}

func shell(script string) string { return fmt.Sprintf(`["sh", "-c", %q];`, script) }

func encrypting(script string) string {
	return external(`decrypt_command = ["./cipher", "decrypt"]; encrypt_command = ` + shell(script))
}

func TestAProgramThatMisbehaves(t *testing.T) {
	for settings, want := range map[string]string{
		external(strings.ReplaceAll(programs, "./cipher", "./absent")):            "encrypt_command cannot be started",
		encrypting("echo hunter2 >&2\n echo hunter2\n exit 3"):                    "failed with exit status 3",
		encrypting("./cipher encrypt\n exit 3"):                                   "failed with exit status 3",
		encrypting("exec yes hunter2"):                                            "did not begin with the line",
		encrypting(keysHeader):                                                    "did not begin with the line",
		encrypting(strings.Replace(methodHeader, ":1", ":2", 1)):                  "version 2",
		encrypting(methodHeader + "echo hunter2"):                                 "no JSON",
		encrypting(methodHeader + `echo '{"payload":"hunter2"}'`):                 "not in base64",
		encrypting(methodHeader + `echo '{"payload":""}'`):                        "no payload",
		encrypting(methodHeader + "cat"):                                          "unencrypted",
		encrypting(methodHeader + `echo '{"payload":"AAAA"}'`):                    "cannot decrypt what it has encrypted",
		provided("external", "command = "+shell(keysHeader+`echo '{"key":{}}'`)):  "a field that is unknown",
		provided("external", "command = "+shell(keysHeader+`echo '{"keys":{}}'`)): "key_provider.external.p gave no encryption_key",
	} {
		sealed, err := withShell(t, settings).EncryptRecord([]byte(someState))
		if said := fmt.Sprint(err); sealed != nil || !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("got %s, %s; want %s", sealed, said, want)
		}
	}
}

func TestAProgramThatHangsIsWaitedForOnce(t *testing.T) {
	c := withShell(t, encrypting(methodHeader+"sleep 3\n exit"))
	encrypter := c.methods[0].algorithm.(externalAlgorithm).encrypter
	encrypter.patience = 50 * time.Millisecond
	for range 2 {
		_, err := c.Encrypt([]byte(someState))
		backendtest.Explains(t, err, "did not end within 50ms")
		encrypter.words = []string{"./cipher", "encrypt"} // which would succeed
	}
}

// As in OpenTofu, a program that needs no metadata can be renamed. This one also leaves a child behind, which holds its output.
func TestAKeyFromTheEnvironment(t *testing.T) {
	settings := provided("external", "command = "+shell(keysHeader+
		`test "$(cat)" = null && echo '{"keys":{"encryption_key":"'$OWN'","decryption_key":"'$OWN'"}}'`+"\nsleep 1 &"))
	sealed, err := withShell(t, settings).Encrypt([]byte(someState))
	backendtest.OK(t, err)
	renamed := strings.Replace(settings, "command", "encrypted_metadata_alias = \"other\"\ncommand", 1)
	if plain, _, err := withShell(t, renamed).Decrypt(sealed); string(plain) != someState {
		t.Errorf("got %s, %v", plain, err)
	}
}

func TestAProgramThatDecryptsAnythingLeavesItsFallbackATurn(t *testing.T) {
	old := withShell(t, methods+"state { method = method.aes_gcm.m }")
	rotating := withShell(t, methods+block(`method "external" "e"`, programs)+
		block("state", "method = method.external.e; fallback { method = method.aes_gcm.m }"))
	for _, text := range []string{someState, `{"loam_journal":1}`} {
		sealed, err := old.EncryptRecord([]byte(text))
		backendtest.OK(t, err)
		if plain, byFallback, err := rotating.Decrypt(sealed); string(plain) != text || !byFallback {
			t.Errorf("got %q, %v", plain, err)
		}
	}
}

func TestReleasedRecordOpens(t *testing.T) {
	c := withShell(t, external(programs))
	sealed, _ := os.ReadFile("testdata/record-loam1.json")
	if plain, _, err := c.Decrypt(sealed); string(plain) != `{"loam_journal":1}` {
		t.Errorf("got %s, %v", plain, err)
	}
	_, _, err := c.Decrypt(bytes.Replace(sealed, []byte(`"loam1"`), []byte(`"loam2"`), 1))
	backendtest.Explains(t, err, "use the tool that wrote it")
}
