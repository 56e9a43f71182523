package project

import (
	"context"

	"loam/internal/diag"
	"loam/internal/state/encryption"
)

// ciphers reads the root module's encryption block and TF_ENCRYPTION, once, and shows their warnings.
func (p *Project) ciphers(ctx context.Context) (encryption.Config, diag.List) {
	if p.keys != nil {
		return *p.keys, nil
	}
	root, diags := p.files.Module(p.ConfigDir)
	if diags.HasErrors() { // a broken file may be the one that holds the block
		return encryption.Config{}, diags
	}
	scope := p.early(ctx).In(root)
	// A key may first be needed to save the state after an interrupt.
	loaded, diags := encryption.Load(context.WithoutCancel(ctx), p.Host, root.Encryption, scope)
	if diags.HasErrors() {
		return loaded, diags
	}
	p.keys = &loaded
	p.Console.Diagnostics(diags)
	return loaded, nil
}

// remoteCipher is safe for concurrent use. A command that evaluates a data source has opened its own state first.
func (p *Project) remoteCipher() *encryption.Cipher {
	if p.keys == nil {
		return nil
	}
	return p.keys.Remote
}
