package encryption

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/state/backend/azurerm"
	"loam/internal/state/backend/network"
)

// azureProvider draws keys, and has Azure Key Vault wrap them. It signs in to Entra ID as the azurerm backend does.
type azureProvider struct {
	ctx       context.Context
	host      host.Host
	signIn    map[string]cty.Value
	vault     *url.URL
	key       string
	length    int
	algorithm string
}

// azureMetadata has the key's version and the algorithm, so both can change in place.
type azureMetadata struct {
	Ciphertext []byte `json:"ciphertext"`
	IV         []byte `json:"iv"`
	Tag        []byte `json:"authentication_tag"`
	AAD        []byte `json:"additional_authenticated_data"`
	Version    string `json:"key_version"`
	Algorithm  string `json:"algo"`
}

type azureMessage struct {
	Algorithm string    `json:"alg"`
	Value     base64URL `json:"value"`
	IV        base64URL `json:"iv,omitempty"`
	Tag       base64URL `json:"tag,omitempty"`
	AAD       base64URL `json:"aad,omitempty"`
	KeyID     string    `json:"kid,omitempty"` // in a reply: a URL that ends in the version
}

type base64URL []byte

func (b base64URL) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, b), nil
}

func (b *base64URL) UnmarshalText(text []byte) (err error) {
	*b, err = base64.RawURLEncoding.DecodeString(strings.TrimRight(string(text), "="))
	return err
}

// azureName matches a key's name, and a version.
var azureName = regexp.MustCompile(`^[0-9a-zA-Z-]+$`)

func (l *loader) azureVault(block *hcl.Block) *azureProvider {
	signIn := azurerm.SignInArguments()
	content := l.content(block, append(signIn, "vault_uri", "vault_key_name", "key_length", "symmetric", "symmetric_key_size"))
	vault, err := url.Parse(argument(l, content, "vault_uri", ""))
	l.insist(content, "vault_uri", err == nil && vault.Scheme == "https" && strings.Contains(vault.Host, "."),
		"of the form https://NAME.vault.azure.net")
	p := &azureProvider{
		ctx: l.ctx, host: l.host, signIn: l.values(content, signIn), vault: vault,
		key: argument(l, content, "vault_key_name", ""), length: l.keyLength(content), algorithm: "RSA-OAEP-256",
	}
	l.insist(content, "vault_key_name", azureName.MatchString(p.key), "made of letters, digits and hyphens")
	if size := argument(l, content, "symmetric_key_size", 0); argument(l, content, "symmetric", false) {
		l.insist(content, "symmetric_key_size", slices.Contains([]int{128, 192, 256}, size), "128, 192 or 256")
		p.algorithm = fmt.Sprintf("A%dGCM", size)
	}
	return p
}

// ask takes a token for the domain that the vault is in, which differs by cloud and for a managed HSM.
func (p *azureProvider) ask(version, operation string, request azureMessage) (azureMessage, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	_, domain, _ := strings.Cut(p.vault.Hostname(), ".")
	token, err := azurerm.Token(ctx, p.host, "https://"+domain+"/.default", p.signIn)
	if err != nil {
		return azureMessage{}, err
	}
	address := p.vault.JoinPath("keys", p.key, version, operation)
	address.RawQuery = "api-version=7.6"
	vault := service{"Key Vault", &http.Client{Transport: network.Transport(p.host)}, http.Header{"Authorization": {"Bearer " + token}}}
	return post[azureMessage](ctx, vault, address, request)
}

func (p *azureProvider) generate([]byte) (key, meta []byte, err error) {
	key = random(p.length)
	reply, err := p.ask("", "encrypt", azureMessage{Algorithm: p.algorithm, Value: key})
	if err != nil {
		return nil, nil, err
	}
	stored := azureMetadata{reply.Value, reply.IV, reply.Tag, reply.AAD, path.Base(reply.KeyID), p.algorithm}
	if !stored.isWhole() {
		return nil, nil, errMalformed
	}
	meta, err = json.Marshal(stored, json.FormatNilSliceAsNull(true))
	return key, meta, err
}

func (m azureMetadata) isWhole() bool {
	return len(m.Ciphertext) > 0 && azureName.MatchString(m.Version)
}

func (p *azureProvider) recover(_, meta []byte) ([]byte, error) {
	var m azureMetadata
	if json.Unmarshal(meta, &m) != nil || !m.isWhole() {
		return nil, errors.New("the stored metadata is not that of a key from azure_vault")
	}
	reply, err := p.ask(m.Version, "decrypt", azureMessage{Algorithm: m.Algorithm, Value: m.Ciphertext, IV: m.IV, Tag: m.Tag, AAD: m.AAD})
	return reply.Value, err
}
