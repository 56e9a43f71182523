//go:build linux

package cli_test

import (
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"loam/internal/test/testenv"
)

func TestExpiryIsTreatedAsTofuTreatsIt(t *testing.T) {
	tofu := testenv.Need(t, "tofu")
	for name, c := range map[string]struct {
		keyLife, signatureLife uint32 // in seconds from a day ago; 0 is for ever
		revoked, forged        bool
		passes, passesStrictly bool
	}{
		"not yet expired":        {keyLife: 1e6, signatureLife: 1e6, passes: true, passesStrictly: true},
		"expired key":            {keyLife: 60, passes: true},
		"expired signature":      {signatureLife: 60, passes: true},
		"expired and revoked":    {keyLife: 60, revoked: true},
		"expired, of other text": {signatureLife: 60, forged: true},
	} {
		t.Run(name, func(t *testing.T) {
			u := newRegistryUser(t)
			then := time.Now().Add(-24 * time.Hour)
			u.Signing = &packet.Config{
				Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: c.keyLife, SigLifetimeSecs: c.signatureLife,
				Time: func() time.Time { return then },
			}
			var err error
			if u.Key, err = openpgp.NewEntity("Publisher", "", "", u.Signing); err != nil {
				t.Fatal(err)
			}
			if c.revoked { // an hour after it has signed
				later := &packet.Config{Time: func() time.Time { return then.Add(time.Hour) }}
				if err := u.Key.RevokeKey(packet.KeyRetired, "", later); err != nil {
					t.Fatal(err)
				}
			}
			release := u.AddProvider("acme/a", "1.0.0", "a")
			if c.forged {
				u.Handle(release.Signature, u.Handle(u.AddProvider("acme/b", "1.0.0", "b").Signature, nil))
			}
			for setting, want := range map[string]bool{"": c.passes, "true": c.passesStrictly} {
				for _, program := range []string{tofu, "loam"} {
					dir := u.folder(map[string]string{"main.tf": "terraform {\n required_providers {\n a = { source = \"acme/a\" }\n}\n}"})
					cmd := u.command(dir, program, "init", "-no-color")
					cmd.Env = append(cmd.Env, "OPENTOFU_ENFORCE_GPG_EXPIRATION="+setting)
					if output, err := cmd.CombinedOutput(); (err == nil) != want {
						t.Errorf("%s with %q: %v\n%s", program, setting, err, output)
					}
				}
			}
		})
	}
}
