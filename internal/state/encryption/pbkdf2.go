package encryption

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
)

type pbkdf2Provider struct {
	passphrase string
	saltLength int
	derivation
}

// derivation is the provider's metadata.
type derivation struct {
	Salt       []byte `json:"salt"`
	Iterations int    `json:"iterations"`
	Hash       string `json:"hash_function"`
	KeyLength  int    `json:"key_length"`
}

const maxLength = 1024 // of a key or a salt

func (l *loader) pbkdf2(block *hcl.Block) (p pbkdf2Provider, chain *keySource) {
	content := l.content(block, []string{"passphrase", "chain", "key_length", "iterations", "salt_length", "hash_function"})
	problems := len(l.diags)
	p = pbkdf2Provider{argument(l, content, "passphrase", ""), argument(l, content, "salt_length", 32), derivation{
		Iterations: argument(l, content, "iterations", 600_000),
		Hash:       argument(l, content, "hash_function", "sha512"),
		KeyLength:  argument(l, content, "key_length", 32),
	}}
	chained := content.Attributes["chain"]
	if chained != nil {
		chain = l.key(chained)
	}
	// These have no place: its source line could show the passphrase.
	invalid := func(problem string) {
		l.ok(diag.Errorf("Invalid key provider", "In key_provider.pbkdf2.%s, %s.", block.Labels[1], problem))
	}
	switch {
	case l.diags[problems:].HasErrors():
	case (p.passphrase == "") == (chained == nil):
		invalid("set either passphrase or chain, in the block or in " + Variable)
	case chained == nil && len(p.passphrase) < 16:
		invalid("the passphrase is too short: it needs at least 16 characters")
	case p.Iterations < 200_000:
		invalid("iterations must be at least 200000")
	case p.Hash != "sha256" && p.Hash != "sha512":
		invalid(`hash_function must be "sha256" or "sha512"`)
	case min(p.KeyLength, p.saltLength) < 1 || max(p.KeyLength, p.saltLength) > maxLength:
		invalid("key_length and salt_length must be from 1 to 1024")
	}
	return p, chain
}

func (p pbkdf2Provider) generate(chained []byte) (key, meta []byte, err error) {
	p.Salt = random(p.saltLength)
	meta, err = json.Marshal(p.derivation)
	if err != nil {
		return nil, nil, err
	}
	key, err = p.recover(chained, meta)
	return key, meta, err
}

func (p pbkdf2Provider) recover(chained, meta []byte) ([]byte, error) {
	var d derivation
	err := json.Unmarshal(meta, &d)
	password := cmp.Or(string(chained), p.passphrase)
	switch {
	case err != nil || d.Iterations < 1 || d.KeyLength > maxLength:
	case d.Hash == "sha256":
		return pbkdf2.Key(sha256.New, password, d.Salt, d.Iterations, d.KeyLength)
	case d.Hash == "sha512":
		return pbkdf2.Key(sha512.New, password, d.Salt, d.Iterations, d.KeyLength)
	}
	return nil, errors.New("the stored metadata is not that of a pbkdf2 key")
}
