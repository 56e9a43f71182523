package encryption

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
)

// externalProvider asks a program for keys.
type externalProvider struct{ *program }

type externalKeys struct {
	Keys struct {
		Encryption []byte `json:"encryption_key"`
		Decryption []byte `json:"decryption_key"`
	} `json:"keys"`
	Meta struct {
		Data map[string]jsontext.Value `json:"external_data"`
	} `json:"meta"`
}

const noMetadata = "null"

func (l *loader) externalKeys(name string, block *hcl.Block) externalProvider {
	p := l.program(l.content(block, []string{"command"}), "command", "OpenTofu-External-Key-Provider")
	p.name += " of " + name
	return externalProvider{p}
}

func (p externalProvider) generate([]byte) (key, meta []byte, err error) {
	reply, err := run[externalKeys](p.program, []byte(noMetadata))
	if err != nil {
		return nil, nil, err
	} else if len(reply.Keys.Encryption) == 0 {
		return nil, nil, fmt.Errorf("%s gave no encryption_key", p.name)
	}
	meta, err = json.Marshal(reply.Meta, json.Deterministic(true), json.FormatNilMapAsNull(true))
	return reply.Keys.Encryption, meta, err
}

func (p externalProvider) recover(_, meta []byte) ([]byte, error) {
	if meta == nil {
		meta = []byte(noMetadata)
	}
	reply, err := run[externalKeys](p.program, meta)
	if err == nil && len(reply.Keys.Decryption) == 0 {
		return nil, fmt.Errorf("%s gave no decryption_key", p.name)
	}
	return reply.Keys.Decryption, err
}

// externalAlgorithm has a program for each direction.
type externalAlgorithm struct{ encrypter, decrypter *program }

type externalMessage struct {
	Key     []byte `json:"key,omitempty"`
	Payload []byte `json:"payload"`
}

func (l *loader) externalMethod(name string, block *hcl.Block) method {
	const magic = "OpenTofu-External-Encryption-Method"
	content := l.content(block, []string{"encrypt_command", "decrypt_command", "keys"})
	m := method{name: name}
	m.algorithm = externalAlgorithm{l.program(content, "encrypt_command", magic), l.program(content, "decrypt_command", magic)}
	if keys := content.Attributes["keys"]; keys != nil {
		m.keys = l.key(keys)
	}
	m.records = recordMethod(m)
	return m
}

func (a externalAlgorithm) encrypt(key, plain []byte) ([]byte, error) {
	data, err := transform(a.encrypter, key, plain)
	if err == nil && bytes.Contains(data, plain) {
		return nil, fmt.Errorf("%s gave the payload back unencrypted", a.encrypter.name)
	}
	return data, err
}

func (a externalAlgorithm) decrypt(key, data []byte) ([]byte, error) {
	return transform(a.decrypter, key, data)
}

func transform(p *program, key, payload []byte) ([]byte, error) {
	request, err := json.Marshal(externalMessage{key, payload})
	if err != nil {
		return nil, err
	}
	reply, err := run[externalMessage](p, request)
	if err == nil && len(reply.Payload) == 0 {
		return nil, fmt.Errorf("%s gave no payload", p.name)
	}
	return reply.Payload, err
}
