package provision

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"loam/internal/host"
)

// clientConfigs returns the configurations to try, in order. A host_key may be the server's own or that of
// its authority, and the server must be asked for a different kind of key in each case.
func (h hop) clientConfigs(fromAgent []ssh.Signer) ([]*ssh.ClientConfig, error) {
	signers := fromAgent
	if h.privateKey != "" {
		signer, err := h.signer()
		if err != nil {
			return nil, err
		}
		signers = append([]ssh.Signer{signer}, signers...)
	}
	// A new machine's key is rarely known, so it is checked only where host_key is set.
	config := ssh.ClientConfig{
		User: h.user, HostKeyCallback: ssh.InsecureIgnoreHostKey(), Auth: []ssh.AuthMethod{ssh.PublicKeys(signers...)},
	}
	if h.password != "" {
		answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{h.password}, len(questions)), nil
		}
		config.Auth = append(config.Auth, ssh.Password(h.password), ssh.KeyboardInteractive(answer))
	}
	if h.hostKey == "" {
		return []*ssh.ClientConfig{&config}, nil
	}

	pinned, _, _, _, err := ssh.ParseAuthorizedKey([]byte(h.hostKey))
	if err != nil {
		return nil, harmless("The connection's " + h.prefix + `host_key must be a public key such as "ssh-ed25519 AAAA...".`)
	}
	own, signed := config, config
	own.HostKeyCallback, own.HostKeyAlgorithms = ssh.FixedHostKey(pinned), []string{pinned.Type()}
	if pinned.Type() == ssh.KeyAlgoRSA {
		own.HostKeyAlgorithms = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	checker := ssh.CertChecker{IsHostAuthority: func(authority ssh.PublicKey, _ string) bool { return sameKey(authority, pinned) }}
	signed.HostKeyCallback = checker.CheckHostKey
	isPlainKey := func(algorithm string) bool { return !strings.Contains(algorithm, "-cert-") }
	signed.HostKeyAlgorithms = slices.DeleteFunc(ssh.SupportedAlgorithms().HostKeys, isPlainKey)
	return []*ssh.ClientConfig{&own, &signed}, nil
}

func (h hop) signer() (ssh.Signer, error) {
	subject := "The connection's " + h.prefix
	signer, err := ssh.ParsePrivateKey([]byte(h.privateKey))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, harmless(subject + "private_key has a passphrase. Add the key to an SSH agent instead.")
	} else if err != nil {
		return nil, harmless(subject + "private_key is not a private key. It takes the key itself: read a file with file().")
	}
	if h.certificate == "" {
		return signer, nil
	}
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(h.certificate))
	if certificate, ok := key.(*ssh.Certificate); ok && sameKey(certificate.Key, signer.PublicKey()) {
		return ssh.NewCertSigner(certificate, signer)
	}
	return nil, harmless(subject + "certificate is not an SSH certificate for its private key.")
}

// agentSigners puts the preferred identity first, since servers allow few attempts. It is a key's file or its comment.
func agentSigners(h host.Host, keyring agent.Agent, identity string) ([]ssh.Signer, error) {
	signers, err := keyring.Signers()
	if err != nil || identity == "" {
		return signers, err
	}
	var preferred []ssh.PublicKey
	for _, path := range []string{identity, identity + ".pub"} {
		content, _ := os.ReadFile(h.Path(path))
		if key, _, _, _, err := ssh.ParseAuthorizedKey(content); err == nil {
			preferred = append(preferred, key)
		} else if signer, err := ssh.ParsePrivateKey(content); err == nil {
			preferred = append(preferred, signer.PublicKey())
		}
	}
	keys, err := keyring.List()
	for _, key := range keys {
		if strings.HasSuffix(key.Comment, identity) {
			preferred = append(preferred, key)
		}
	}
	rank := func(s ssh.Signer) int {
		if slices.ContainsFunc(preferred, func(key ssh.PublicKey) bool { return sameKey(key, s.PublicKey()) }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(signers, func(a, b ssh.Signer) int { return rank(a) - rank(b) })
	return signers, err
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }
