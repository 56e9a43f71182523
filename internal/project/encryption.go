package project

import (
	"context"

	"loam/internal/diag"
	"loam/internal/state/encryption"
)

// ciphers returns those of the selected workspace. It loads them once, and shows their warnings.
func (p *Project) ciphers(ctx context.Context) (encryption.Config, diag.List) {
	if p.keys != nil {
		return *p.keys, nil
	}
	loaded, diags := p.loadCiphers(ctx, p.workspace.name)
	if diags.HasErrors() {
		return loaded, diags
	}
	p.keys = &loaded
	p.Console.Diagnostics(diags)
	return loaded, nil
}

// stateCipher returns that of any workspace, since a key may follow from terraform.workspace.
// Warnings are the same for each, and come with the selected one's.
func (p *Project) stateCipher(ctx context.Context, workspace string) (*encryption.Cipher, diag.List) {
	if workspace == p.workspace.name {
		own, diags := p.ciphers(ctx)
		return own.State, diags
	}
	other, diags := p.loadCiphers(ctx, workspace)
	if diags.HasErrors() {
		return nil, append(diags, diag.Errorf("Failed to get a workspace's key",
			"The encryption settings of workspace %q cannot be evaluated, so its state was left as it is.", workspace)...)
	}
	return other.State, nil
}

// loadCiphers reads the root module's encryption block and TF_ENCRYPTION.
func (p *Project) loadCiphers(ctx context.Context, workspace string) (encryption.Config, diag.List) {
	root, diags := p.files.Module(p.ConfigDir)
	if diags.HasErrors() { // a broken file may be the one that holds the block
		return encryption.Config{}, diags
	}
	// A key may first be needed to save the state after an interrupt.
	loaded, diags := encryption.Load(context.WithoutCancel(ctx), p.Host, root.Encryption, p.early(ctx, workspace).In(root))
	p.Mask.HideSettings(loaded.Secrets...)
	return loaded, diags
}

// remoteCipher is safe for concurrent use. A command that evaluates a data source has opened its own state first.
func (p *Project) remoteCipher() *encryption.Cipher {
	if p.keys == nil {
		return nil
	}
	return p.keys.Remote
}
