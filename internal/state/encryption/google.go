package encryption

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/state/backend/gcs"
)

// googleProvider draws keys, and has Google Cloud KMS wrap them. It signs in as the gcs backend does.
type googleProvider struct {
	ctx    context.Context
	host   host.Host
	signIn map[string]cty.Value
	key    string
	length int
	aad    []byte

	// Made on first use; the keySource's lock guards them.
	client *http.Client
	domain string
}

type googleMessage struct {
	Plaintext  []byte `json:"plaintext,omitempty"`
	Ciphertext []byte `json:"ciphertext,omitempty"`
	AAD        []byte `json:"additionalAuthenticatedData,omitempty"`
}

var googleKeyName = regexp.MustCompile(`^projects/[^/]+/locations/[^/]+/keyRings/[^/]+/cryptoKeys/[^/]+(/cryptoKeyVersions/[^/]+)?$`)

func (l *loader) googleKMS(block *hcl.Block) *googleProvider {
	content := l.content(block, append(gcs.SignInArguments(), "kms_encryption_key", "key_length", "additional_authenticated_data"))
	p := &googleProvider{
		ctx: l.ctx, host: l.host, signIn: l.values(content, gcs.SignInArguments()),
		key: argument(l, content, "kms_encryption_key", ""), length: l.keyLength(content),
		aad: l.base64(content, "additional_authenticated_data"),
	}
	l.insist(content, "kms_encryption_key", googleKeyName.MatchString(p.key), "of the form projects/P/locations/L/keyRings/R/cryptoKeys/K")
	return p
}

func (p *googleProvider) ask(operation string, request googleMessage) (_ googleMessage, err error) {
	if p.client == nil {
		if p.client, p.domain, err = gcs.Client(p.host, "https://www.googleapis.com/auth/cloudkms", p.signIn); err != nil {
			return googleMessage{}, err
		}
	}
	address := &url.URL{Scheme: "https", Host: "cloudkms." + p.domain, Path: "/v1/" + operation}
	return post[googleMessage](p.ctx, service{name: "Cloud KMS", client: p.client}, address, request)
}

func (p *googleProvider) generate([]byte) (key, meta []byte, err error) {
	key = random(p.length)
	reply, err := p.ask(p.key+":encrypt", googleMessage{Plaintext: key, AAD: p.aad})
	if err != nil {
		return nil, nil, err
	}
	meta, err = metadataOf(reply.Ciphertext)
	return key, meta, err
}

func (p *googleProvider) recover(_, meta []byte) ([]byte, error) {
	ciphertext, err := ciphertextIn(meta, "gcp_kms")
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(p.key, "/cryptoKeyVersions/") // the ciphertext names the version
	reply, err := p.ask(name+":decrypt", googleMessage{Ciphertext: ciphertext, AAD: p.aad})
	return reply.Plaintext, err
}
