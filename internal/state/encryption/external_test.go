package encryption

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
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
	const oneWay = `echo '{"keys":{"encryption_key":"'$OWN'"}}'`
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
		provided("external", `command = ["./keys --token hunter2"]`):              "an element of its own",
		provided("external", `command = ["./keys"]`):                              "gave another decryption_key",
		provided("external", "command = "+shell(keysHeader+oneWay)):               "gave no decryption_key",
		block(`key_provider "external" "first"`, `command = ["./keys"]`) +
			provided("pbkdf2", "chain = key_provider.external.first"): "gave another decryption_key",
		encrypting("kill -INT $$\n exit 130"): "failed with",
	} {
		sealed, err := withShell(t, settings).EncryptRecord([]byte(someState))
		if said := fmt.Sprint(err); sealed != nil || !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("got %s, %s; want %s", sealed, said, want)
		}
	}
}

func TestAScriptThatCannotBeStarted(t *testing.T) {
	for _, text := range []string{"#!/bin/sh\r\nexit\r\n", "\uFEFF#!/bin/sh\n"} {
		path := filepath.Join(t.TempDir(), "keys")
		syscall.ForkLock.RLock()
		err := os.WriteFile(path, []byte(text), 0o700)
		syscall.ForkLock.RUnlock()
		backendtest.OK(t, err)
		_, err = withShell(t, provided("external", fmt.Sprintf("command = [%q]", path))).Encrypt([]byte(someState))
		backendtest.Explains(t, err, "without a byte order mark or CRLF")
	}
}

func TestAnInterruptedProgramRunsAgain(t *testing.T) {
	for _, end := range []string{"kill -INT $$ && exit 130", "exit 130"} { // a signal that the test ignores is ignored there too
		c := withShell(t, encrypting("test -e struck && exec ./cipher encrypt\n touch struck\n"+end))
		sealed, err := c.Encrypt([]byte(someState))
		backendtest.OK(t, err)
		if plain, _, err := c.Decrypt(sealed); string(plain) != someState {
			t.Errorf("got %s, %v", plain, err)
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
	settings := provided("external", "command = "+shell(keysHeader+`test "$(cat)" = null -o -e asked || exit`+"\ntouch asked\n"+
		`echo '{"keys":{"encryption_key":"'$OWN'","decryption_key":"'$OWN'"}}'`+"\nsleep 1 &"))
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
