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
// Releases outlive their keys, so an expired key passes unless strict is set.
func verify(signed, signature []byte, keys []signingKey, strict bool) (string, error) {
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
		}
		cause = err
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
