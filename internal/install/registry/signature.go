package registry

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"loam/internal/install/lockfile"
)

type signingKey struct {
	Armor string `json:"ascii_armor"`
}

// verify checks a detached signature against the registry's keys, and describes the signer.
// Releases outlive their keys, so an expired key or signature passes unless strict is set.
// The library reports expiry only of a signature that is otherwise good, by a key that is not revoked.
func verify(signed, signature []byte, keys []signingKey, strict bool) (string, error) {
	var expiry error
	cause := errors.New("the registry gave no signing key")
	for _, key := range keys {
		ring, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key.Armor))
		if err != nil {
			cause = err
			continue
		}
		signer, err := openpgp.CheckDetachedSignature(ring, bytes.NewReader(signed), bytes.NewReader(signature), nil)
		switch {
		case err == nil:
			return "signed, key ID " + signer.PrimaryKey.KeyIdString(), nil
		case errors.Is(err, pgperrors.ErrKeyExpired) && signer != nil && !strict:
			return "signed, expired key ID " + signer.PrimaryKey.KeyIdString(), nil
		case errors.Is(err, pgperrors.ErrSignatureExpired) && signer != nil && !strict:
			return "signed, expired signature of key ID " + signer.PrimaryKey.KeyIdString(), nil
		case errors.Is(err, pgperrors.ErrKeyExpired) || errors.Is(err, pgperrors.ErrSignatureExpired):
			expiry = err
		}
		cause = err
	}
	if expiry != nil {
		return "", fmt.Errorf("the signature on its checksum list is out of date (%w), and OPENTOFU_ENFORCE_GPG_EXPIRATION is true; "+
			"ask its publisher to sign it again, or unset the variable", expiry)
	}
	return "", fmt.Errorf("the signature on its checksum list is not valid (%w); "+
		"the release may have been tampered with, so tell its publisher", cause)
}

var sumLine = regexp.MustCompile(`(?m)^([0-9a-fA-F]{64})[ \t]+\*?(\S+)\r?$`)

// parseSums reads the output of sha256sum.
func parseSums(list []byte) map[string]lockfile.Hash {
	sums := map[string]lockfile.Hash{}
	for _, match := range sumLine.FindAllStringSubmatch(string(list), -1) {
		sums[match[2]] = zipHash(match[1])
	}
	return sums
}

func zipHash(hex string) lockfile.Hash { return lockfile.Hash("zh:" + strings.ToLower(hex)) }
