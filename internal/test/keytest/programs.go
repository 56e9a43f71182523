package keytest

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// keysProgram has one key for each direction, as with a key pair. With the argument "same" it has one for both, as AES-GCM needs.
const keysProgram = `#!/bin/sh
echo '{"magic":"OpenTofu-External-Key-Provider","version":1}'
echo keys >> runs
public=cHVibGljIHB1YmxpYyAxNg== private=cHJpdmF0ZSBwcml2YXRlIQ==
[ "$1" = same ] && private=$public
case $(cat) in
*'{"external_data":{"pair":[1]}}') decryption=',"decryption_key":"'$private'"' ;;
esac
echo '{"keys":{"encryption_key":"'$public'"'$decryption'},"meta":{"external_data":{"pair":[1]}}}'
`

// cipherProgram flips each byte's highest bit. It takes no key, or the one that keysProgram gives for its direction.
// While there is a file "broken", it fails.
const cipherProgram = `#!/bin/sh
echo '{"magic":"OpenTofu-External-Encryption-Method","version":1}'
echo "$1" >> runs
[ -e broken ] && echo CANARY >&2 && exit 3
request=$(cat)
case "$1 $request" in
encrypt*'"key":"cHVi'* | decrypt*'"key":"cHJp'*) ;;
*'"key"'*) exit 4 ;;
esac
export LC_ALL=C
flipped=$(echo "$request" | sed 's/.*"payload":"\([^"]*\)".*/\1/' | base64 -d | tr '\0-\377' '\200-\377\0-\177' | base64 | tr -d '\n')
echo '{"payload":"'$flipped'"}'
`

// WritePrograms writes an external key provider, "keys", and an external method, "cipher", whose argument is "encrypt" or
// "decrypt". Each run adds a line to the file "runs" in its working folder.
func WritePrograms(t testing.TB, dir string) {
	syscall.ForkLock.RLock() // a file that another test's child has open for writing could not be run
	defer syscall.ForkLock.RUnlock()
	for name, text := range map[string]string{"keys": keysProgram, "cipher": cipherProgram} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}
