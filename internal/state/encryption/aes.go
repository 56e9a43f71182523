package encryption

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
)

var errWrongKey = errors.New("the key is wrong, or the data is damaged")

type aesGCM struct{ aad []byte }

func (a aesGCM) encrypt(key, plain []byte) ([]byte, error) {
	aead, err := newAEAD(key)
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, a.aad), nil
}

func (a aesGCM) decrypt(key, data []byte) ([]byte, error) {
	aead, err := newAEAD(key)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, data, a.aad)
	if err != nil {
		return nil, errWrongKey
	}
	return plain, nil
}

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("AES-GCM needs a key of 16, 24 or 32 bytes, and this one has %d", len(key))
	}
	return cipher.NewGCMWithRandomNonce(block)
}
