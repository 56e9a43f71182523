package funcs_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/funcs"
)

func TestRSADecrypt(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	// Textbook RSA over a PKCS #1 v1.5 block: 0, 2, padding, 0, the message.
	block := "\x00\x02" + strings.Repeat("x", key.Size()-5) + "\x00hi"
	number := new(big.Int).SetBytes([]byte(block))
	ciphertext := number.Exp(number, big.NewInt(int64(key.E)), key.N).FillBytes(make([]byte, key.Size()))
	got, err := funcs.Table(funcs.Env{})["rsadecrypt"].Call([]cty.Value{
		cty.StringVal(base64.StdEncoding.EncodeToString(ciphertext)),
		cty.StringVal(string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))),
	})
	if err != nil || got.AsString() != "hi" {
		t.Errorf("got %#v, %v", got, err)
	}
}
