// Package encryption reads OpenTofu's encryption block, and encrypts in OpenTofu's format.
//
// Keys are derived or fetched when first needed, and then kept for the run.
package encryption

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/lang/config"
)

// Variable is the environment variable that holds the body of an encryption block.
const Variable = "TF_ENCRYPTION"

// Config says how each kind of file is encrypted. A nil Cipher passes plain data through.
type Config struct {
	State, Plan *Cipher
	// Remote reads the states of terraform_remote_state, with each method that is given for any of them.
	Remote *Cipher
	// Secrets are the sensitive strings among the settings, which a key service's errors may quote.
	Secrets []string
}

// Scope gives the context for expressions that name variables and locals, and the block's own names.
type Scope func(exprs []hcl.Expression, own ...string) (*hcl.EvalContext, diag.List)

// Load merges the block, which may be nil, with the text of the host's Variable, which wins.
// The context is for the requests to a key service, also those made later.
func Load(ctx context.Context, h host.Host, block *hcl.Block, scope Scope) (Config, diag.List) {
	l := &loader{
		ctx: ctx, host: h, scope: scope,
		blocks: map[string]*hcl.Block{}, keys: map[string]*keySource{}, enforced: map[string]bool{},
	}
	if block != nil {
		l.collect(block.Body, "")
	}
	if text := strings.TrimSpace(h.Getenv(Variable)); text != "" {
		file, diags := hclsyntax.ParseConfig([]byte(text), Variable, hcl.InitialPos)
		if text[0] == '{' {
			file, diags = hcljson.Parse([]byte(text), Variable)
		}
		if l.ok(diags) {
			l.collect(file.Body, "")
		}
	}
	if l.diags.HasErrors() {
		return Config{}, l.report()
	}
	c := Config{State: l.cipher("state"), Plan: l.cipher("plan")}
	for _, name := range slices.Sorted(maps.Keys(l.blocks)) {
		if strings.HasPrefix(name, remotePrefix) {
			c.Remote = c.Remote.Or(l.cipher(name))
		}
	}
	if c.Remote != nil && l.blocks[remotePrefix+"default"] == nil {
		c.Remote.methods = append(c.Remote.methods, method{name: unencrypted}) // for the sources that have no block
	}
	c.Secrets = l.secrets
	return c, l.report()
}

const remotePrefix = "remote_state_data_sources."

// loader holds the merged blocks by address: "key_provider.pbkdf2.main", "state".
type loader struct {
	ctx      context.Context
	host     host.Host
	scope    Scope
	blocks   map[string]*hcl.Block
	enforced map[string]bool
	keys     map[string]*keySource // nil while one is being built
	secrets  []string
	diags    diag.List
}

func (l *loader) ok(diags diag.List) bool {
	l.diags = append(l.diags, diags...)
	return !diags.HasErrors()
}

// report drops the values of the variables that an expression used, which a view would show.
func (l *loader) report() diag.List {
	for _, d := range l.diags {
		d.Expression, d.EvalContext = nil, nil
	}
	return diag.Tidy(l.diags)
}

func (l *loader) collect(body hcl.Body, prefix string) {
	typeAndName := []string{"type", "name"}
	headers := []hcl.BlockHeaderSchema{
		{Type: "key_provider", LabelNames: typeAndName}, {Type: "method", LabelNames: typeAndName},
		{Type: "state"}, {Type: "plan"}, {Type: "remote_state_data_sources"},
	}
	if prefix != "" {
		headers = []hcl.BlockHeaderSchema{{Type: "default"}, {Type: "remote_state_data_source", LabelNames: []string{"name"}}}
	}
	content, diags := body.Content(&hcl.BodySchema{Blocks: headers})
	l.ok(diags)
	seen := map[string]bool{}
	for _, block := range content.Blocks {
		name, merged := prefix+strings.Join(append([]string{block.Type}, block.Labels...), "."), *block
		if seen[name] {
			l.ok(diag.ErrorAt(block.DefRange, "Duplicate block",
				"The encryption settings already have %s. Remove or rename one of them.", name))
		}
		seen[name] = true
		if name+"." == remotePrefix {
			l.collect(block.Body, remotePrefix)
			continue
		}
		if name == "state" || name == "plan" { // the environment cannot lift what the code enforces
			own, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "enforced"}}})
			l.enforced[name] = argument(l, own, "enforced", false) || l.enforced[name]
		}
		if base := l.blocks[name]; base != nil {
			merged.Body = config.Override(base.Body, block.Body)
		}
		l.blocks[name] = &merged
	}
}

// cipher follows a target's method and its chain of fallbacks.
func (l *loader) cipher(target string) *Cipher {
	block := l.blocks[target]
	if block == nil {
		return nil
	}
	c := &Cipher{}
	for arguments := []string{"method", "enforced"}; block != nil; arguments = arguments[:1] {
		content := l.content(block, arguments, "fallback")
		var m method
		named := content.Attributes["method"]
		if named != nil {
			m = l.method(named)
		}
		switch {
		case named == nil:
			l.ok(diag.ErrorAt(block.DefRange, "No method is named",
				"Set this block's method argument, here or in the environment variable %s.", Variable))
		case m.name == unencrypted && l.enforced[target]:
			l.ok(diag.ErrorAt(named.Range, "Encryption is enforced",
				"The %s block has enforced = true, so the unencrypted method is forbidden in it, even as a fallback.", target))
		default:
			c.methods = append(c.methods, m)
		}
		for _, extra := range content.Blocks[min(1, len(content.Blocks)):] {
			l.ok(diag.ErrorAt(extra.DefRange, "Duplicate fallback block", "Put a second fallback inside the first."))
		}
		block = nil
		if len(content.Blocks) > 0 {
			block = content.Blocks[0]
		}
	}
	return c
}

func (l *loader) method(reference *hcl.Attribute) method {
	name, block := l.referent(reference, "method")
	switch {
	case block == nil:
	case block.Labels[0] == unencrypted:
		l.content(block, nil)
		l.ok(diag.WarnAt(block.DefRange, "The unencrypted method is in use",
			"Use the unencrypted method only during a migration, and remove it afterwards."))
		return method{name: unencrypted}
	case block.Labels[0] == "aes_gcm":
		content := l.content(block, []string{"keys", "aad"})
		if l.require(content, "keys") {
			return method{name: name, keys: l.key(content.Attributes["keys"]), algorithm: aesGCM{argument[[]byte](l, content, "aad", nil)}}
		}
	case block.Labels[0] == "external":
		return l.externalMethod(name, block)
	default:
		l.ok(diag.ErrorAt(block.DefRange, "Unsupported encryption method",
			"Loam has the methods aes_gcm, external and unencrypted, and not %q.", block.Labels[0]))
	}
	return method{}
}

func (l *loader) key(reference *hcl.Attribute) *keySource {
	name, block := l.referent(reference, "key_provider")
	if source, begun := l.keys[name]; begun || block == nil {
		if begun && source == nil {
			l.ok(diag.ErrorAt(reference.Range, "Circular key provider",
				"%s is chained to itself. Give one provider in the chain a passphrase.", name))
		}
		return source
	}
	l.keys[name] = nil
	const aliasArgument = "encrypted_metadata_alias"
	content, rest, diags := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: aliasArgument}}})
	l.ok(diags)
	source, own := &keySource{label: argument(l, content, aliasArgument, name)}, *block
	own.Body = rest
	switch block.Labels[0] {
	case "pbkdf2":
		source.provider, source.chain = l.pbkdf2(&own)
	case "aws_kms":
		source.provider = l.awsKMS(&own)
	case "gcp_kms":
		source.provider = l.googleKMS(&own)
	case "azure_vault":
		source.provider = l.azureVault(&own)
	case "openbao":
		source.provider = l.openBao(&own)
	case "external":
		source.provider, source.isProgram = l.externalKeys(name, &own), true
	default:
		l.ok(diag.ErrorAt(block.DefRange, "Unsupported key provider",
			"Loam has the key providers pbkdf2, aws_kms, gcp_kms, azure_vault, openbao and external, and not %q.", block.Labels[0]))
	}
	for link := source.chain; link != nil; link = link.chain {
		if link.label == source.label {
			l.ok(diag.ErrorAt(block.DefRange, "Duplicate metadata alias",
				"Each key provider in a chain needs an %s of its own.", aliasArgument))
		}
	}
	l.keys[name] = source
	return source
}
