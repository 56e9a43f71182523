package encryption

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/host"
)

// baoProvider asks the transit engine of OpenBao, or of Vault, for data keys.
type baoProvider struct {
	ctx            context.Context
	host           host.Host
	address, token string // each may be left to the environment
	engine, key    string
	length         int
	aad            []byte
}

type baoRequest struct {
	Bits       int    `json:"bits,omitzero"`
	Ciphertext string `json:"ciphertext,omitempty"`
	AAD        []byte `json:"associated_data,omitempty"`
}

type baoReply struct {
	Data struct {
		Plaintext  []byte `json:"plaintext"`
		Ciphertext string `json:"ciphertext"`
	} `json:"data"`
}

func (l *loader) openBao(block *hcl.Block) baoProvider {
	content := l.content(block, []string{"key_name", "token", "address", "transit_engine_path", "key_length", "associated_data"})
	p := baoProvider{
		ctx: l.ctx, host: l.host, address: argument(l, content, "address", ""), token: argument(l, content, "token", ""),
		engine: cmp.Or(argument(l, content, "transit_engine_path", ""), "transit"), key: argument(l, content, "key_name", ""),
		length: argument(l, content, "key_length", 32), aad: l.base64(content, "associated_data"),
	}
	l.insist(content, "key_name", p.key != "", "the name of a transit key")
	l.insist(content, "key_length", slices.Contains([]int{16, 32, 64}, p.length), "16, 32 or 64")
	return p
}

func (p baoProvider) ask(operation string, request baoRequest) (baoReply, error) {
	server, address, err := connectToBao(p.host, p.address, p.token)
	if err != nil {
		return baoReply{}, err
	}
	address.Path = path.Join("/", address.Path, "v1", p.engine, operation, p.key)
	return post[baoReply](p.ctx, server, address, request)
}

func (p baoProvider) generate([]byte) (key, meta []byte, err error) {
	reply, err := p.ask("datakey/plaintext", baoRequest{Bits: 8 * p.length, AAD: p.aad})
	if err != nil {
		return nil, nil, err
	} else if len(reply.Data.Plaintext) != p.length {
		return nil, nil, errMalformed
	}
	meta, err = metadataOf([]byte(reply.Data.Ciphertext))
	if err == nil && len(p.aad) > 0 { // some servers pass over it here, and then hold it against the key
		if _, err := p.recover(nil, meta); err != nil {
			return nil, nil, fmt.Errorf("a new key does not open again, so the server may not take associated_data for data keys: %w", err)
		}
	}
	return reply.Data.Plaintext, meta, err
}

func (p baoProvider) recover(_, meta []byte) ([]byte, error) {
	ciphertext, err := ciphertextIn(meta, "openbao")
	if err != nil {
		return nil, err
	}
	reply, err := p.ask("decrypt", baoRequest{Ciphertext: string(ciphertext), AAD: p.aad})
	return reply.Data.Plaintext, err
}
