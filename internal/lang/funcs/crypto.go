package funcs

import (
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/ssh"
)

// digest is a hash and the way to write it.
type digest struct {
	title  string
	start  func() hash.Hash
	encode func([]byte) string
}

func (d digest) of(content io.Reader) (string, error) {
	h := d.start()
	_, err := io.Copy(h, content)
	return d.encode(h.Sum(nil)), err
}

// unstable defines a function that gives another result at each call, so a plan cannot know it.
func unstable(known bool, spec *function.Spec) function.Function {
	if !known {
		spec.Impl = func(_ []cty.Value, ty cty.Type) (cty.Value, error) { return cty.UnknownVal(ty), nil }
	}
	return function.New(spec)
}

func bcryptFunc(known bool) function.Function {
	const description = "Hashes a password with bcrypt and a random salt."
	spec := fixed(description, cty.String, params{param("str", cty.String)}, func(args []cty.Value) (cty.Value, error) {
		cost := bcrypt.DefaultCost
		if len(args) > 2 {
			return cty.NilVal, errors.New("it takes at most two arguments")
		}
		if len(args) == 2 {
			if err := gocty.FromCtyValue(args[1], &cost); err != nil {
				return cty.NilVal, function.NewArgError(1, err)
			}
		}
		hashed, err := bcrypt.GenerateFromPassword([]byte(args[0].AsString()), cost)
		return cty.StringVal(string(hashed)), err
	})
	spec.VarParam = new(param("cost", cty.Number))
	return unstable(known, spec)
}

func uuidFunc(known bool) function.Function {
	return unstable(known, fixed("Returns a random UUID.", cty.String, nil, func([]cty.Value) (cty.Value, error) {
		return cty.StringVal(uuid.NewString()), nil
	}))
}

func uuidV5Func() function.Function {
	named := map[string]uuid.UUID{"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500}
	in := params{param("namespace", cty.String), param("name", cty.String)}
	const description = "Derives a version 5 UUID from a name in a namespace."
	return function.New(fixed(description, cty.String, in, func(args []cty.Value) (_ cty.Value, err error) {
		space, ok := named[args[0].AsString()]
		if !ok {
			space, err = uuid.Parse(args[0].AsString())
			if err != nil {
				return cty.NilVal, errors.New(`the namespace must be "dns", "url", "oid", "x500" or a UUID`)
			}
		}
		return cty.StringVal(uuid.NewSHA1(space, []byte(args[1].AsString())).String()), nil
	}))
}

func rsaDecryptFunc() function.Function {
	in := params{param("ciphertext", cty.String), param("privatekey", cty.String)}
	return function.New(fixed("Decrypts Base64 text with an RSA private key.", cty.String, in, func(args []cty.Value) (cty.Value, error) {
		ciphertext, err := base64.StdEncoding.DecodeString(args[0].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(0, "it must be encoded as Base64")
		}
		parsed, err := ssh.ParseRawPrivateKey([]byte(args[1].AsString()))
		key, isRSA := parsed.(*rsa.PrivateKey)
		if err != nil || !isRSA {
			return cty.NilVal, function.NewArgErrorf(1, "it must be an RSA private key in PEM form, without a passphrase")
		}
		plain, err := key.Decrypt(nil, ciphertext, nil) // no options: PKCS #1 v1.5, which the language prescribes
		if err != nil {
			return cty.NilVal, fmt.Errorf("failed to decrypt: %w", err)
		}
		return cty.StringVal(string(plain)), nil
	}))
}
