package cli

import (
	"context"

	"loam/internal/diag"
	"loam/internal/state/encryption"
)

// encryption reads the root module's encryption block and TF_ENCRYPTION, once, and shows their warnings.
func (s *session) encryption(ctx context.Context) (encryption.Config, diag.List) {
	if s.ciphers != nil {
		return *s.ciphers, nil
	}
	root, diags := s.files.Module(s.rootDir)
	if diags.HasErrors() { // a broken file may be the one that holds the block
		return encryption.Config{}, diags
	}
	scope := s.files.Early(s.rootDir, s.treeOptions(ctx)).Context
	// A key may first be needed to save the state after an interrupt.
	loaded, diags := encryption.Load(context.WithoutCancel(ctx), s.host, root.Encryption, scope)
	if diags.HasErrors() {
		return loaded, diags
	}
	s.ciphers = &loaded
	s.report(diags)
	return loaded, nil
}

// remoteCipher is safe for concurrent use. A command that evaluates a data source has opened its own state first.
func (s *session) remoteCipher() *encryption.Cipher {
	if s.ciphers == nil {
		return nil
	}
	return s.ciphers.Remote
}
