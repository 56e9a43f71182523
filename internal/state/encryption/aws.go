package encryption

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/go-json-experiment/json"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/state/backend/s3"
)

// kmsProvider asks AWS KMS for data keys. It signs in as the s3 backend does.
type kmsProvider struct {
	ctx     context.Context
	host    host.Host
	signIn  map[string]cty.Value
	keyID   string
	spec    types.DataKeySpec
	context map[string]string // KMS opens a key only for the one that it was made with
	client  *kms.Client       // made on first use; the keySource's lock guards it
}

type kmsMetadata struct {
	Ciphertext []byte `json:"ciphertext_blob"`
}

func (l *loader) awsKMS(block *hcl.Block) *kmsProvider {
	signIn := slices.DeleteFunc(s3.SignInArguments(), func(name string) bool { return name == "endpoints" }) // a block here
	content := l.content(block, append(signIn, "kms_key_id", "key_spec", "encryption_context"), "endpoints")
	p := &kmsProvider{
		ctx: l.ctx, host: l.host, signIn: l.values(content, signIn),
		keyID: argument(l, content, "kms_key_id", ""), spec: types.DataKeySpec(argument(l, content, "key_spec", "")),
		context: argument[map[string]string](l, content, "encryption_context", nil),
	}
	for _, endpoints := range content.Blocks {
		services := []string{"iam", "sts"}
		p.signIn["endpoints"] = cty.ObjectVal(l.values(l.content(endpoints, services), services))
	}
	if l.require(content, "kms_key_id") && l.require(content, "key_spec") && !slices.Contains(p.spec.Values(), p.spec) {
		l.ok(diag.ErrorAt(content.Attributes["key_spec"].Range, "Invalid key provider", "The key_spec must be one of %q.", p.spec.Values()))
	}
	return p
}

func (p *kmsProvider) connect() error {
	if p.client != nil {
		return nil
	}
	session, err := s3.SignIn(p.ctx, p.host, kms.ServiceID, p.signIn)
	if err == nil {
		p.client = kms.NewFromConfig(session)
	}
	return err
}

func (p *kmsProvider) generate([]byte) (key, meta []byte, err error) {
	if err := p.connect(); err != nil {
		return nil, nil, err
	}
	made, err := p.client.GenerateDataKey(p.ctx, &kms.GenerateDataKeyInput{KeyId: &p.keyID, KeySpec: p.spec, EncryptionContext: p.context})
	if err != nil {
		return nil, nil, err
	}
	meta, err = json.Marshal(kmsMetadata{made.CiphertextBlob})
	return made.Plaintext, meta, err
}

func (p *kmsProvider) recover(_, meta []byte) ([]byte, error) {
	var stored kmsMetadata
	if json.Unmarshal(meta, &stored) != nil || len(stored.Ciphertext) == 0 {
		return nil, errors.New("the stored metadata is not that of an aws_kms key")
	}
	if err := p.connect(); err != nil {
		return nil, err
	}
	request := &kms.DecryptInput{KeyId: &p.keyID, CiphertextBlob: stored.Ciphertext, EncryptionContext: p.context}
	opened, err := p.client.Decrypt(p.ctx, request)
	if err != nil {
		return nil, err
	}
	return opened.Plaintext, nil
}
