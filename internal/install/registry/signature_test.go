package registry

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// sign makes a key a day ago that lives so many seconds, or for ever, and signs the text with it then.
func sign(t *testing.T, text string, lifetime uint32) (signingKey, []byte) {
	then := time.Now().Add(-24 * time.Hour)
	config := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: lifetime, Time: func() time.Time { return then }}
	var public, signature bytes.Buffer
	key, keyErr := openpgp.NewEntity("Test", "", "", config)
	w, err := armor.Encode(&public, openpgp.PublicKeyType, nil)
	err = errors.Join(keyErr, err, key.Serialize(w), w.Close(), openpgp.DetachSign(&signature, key, strings.NewReader(text), config))
	if err != nil {
		t.Fatal(err)
	}
	return signingKey{public.String()}, signature.Bytes()
}

func TestVerify(t *testing.T) {
	current, signature := sign(t, "sums", 0)
	expired, oldSignature := sign(t, "sums", 60)
	for _, c := range []struct {
		name, text string
		signature  []byte
		keys       []signingKey
		strict     bool
		want       string // empty for a refusal
	}{
		{"one of several keys", "sums", signature, []signingKey{{"junk"}, expired, current}, true, "signed, key ID"},
		{"another's key", "sums", signature, []signingKey{expired}, false, ""},
		{"changed text", "other", signature, []signingKey{current}, false, ""},
		{"empty signature", "sums", nil, []signingKey{current}, false, ""},
		{"expired key", "sums", oldSignature, []signingKey{expired}, false, "signed, expired key ID"},
		{"expired key, strictly", "sums", oldSignature, []signingKey{expired}, true, ""},
		{"expired key and changed text", "other", oldSignature, []signingKey{expired}, false, ""},
	} {
		got, err := verify([]byte(c.text), c.signature, c.keys, c.strict)
		if (err != nil) != (c.want == "") || !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func FuzzSumsComeFromTheirOwnLine(f *testing.F) {
	sum := strings.Repeat("aB", 32)
	f.Add(sum + "  a.zip\r\n" + sum + " *b.zip\nshort  c.zip\n" + sum + "\nd.zip")
	f.Fuzz(func(t *testing.T, list string) {
		for name, hash := range parseSums([]byte(list)) {
			found := false
			for line := range strings.Lines(list) {
				found = found || strings.HasPrefix("zh:"+strings.ToLower(line), string(hash)) && strings.Contains(line, name)
			}
			if !found {
				t.Errorf("%q got %s", name, hash)
			}
		}
	})
}
