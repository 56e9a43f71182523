package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"time"

	sshagent "github.com/xanzy/ssh-agent"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"loam/internal/host"
)

const (
	attemptTimeout   = 30 * time.Second
	keepAliveEvery   = 5 * time.Second
	keepAliveTimeout = 2 * time.Minute
)

// machine is an open SSH connection.
type machine struct {
	*settings
	client  *ssh.Client
	keyring agent.Agent // nil without an agent
	log     *transcript
}

// onMachine connects, does the work and disconnects. It reports its attempts to progress.
func onMachine(ctx context.Context, h host.Host, connection cty.Value, log, progress *transcript, work func(*machine) error) error {
	s, err := readSettings(connection)
	if err != nil {
		return err
	}
	m := &machine{settings: s, log: log}
	var signers []ssh.Signer
	if !s.agent.RawEquals(cty.False) {
		var socket net.Conn
		m.keyring, socket, err = openAgent(h)
		if socket != nil {
			defer socket.Close()
		}
		if err == nil {
			signers, err = agentSigners(h, m.keyring, s.identity)
		}
		if err != nil && !s.agent.IsNull() {
			return fmt.Errorf("cannot use the SSH agent: %w", err)
		} else if err != nil {
			m.keyring = nil // a missing or stale agent must not stop a connection that has other means
		}
	}

	m.client, err = m.connect(ctx, signers, progress)
	if err == nil {
		defer m.client.Close()
		defer context.AfterFunc(ctx, func() { m.client.Close() })()
		go keepAlive(m.client)
		if m.keyring != nil {
			err = agent.ForwardToAgent(m.client, m.keyring)
		}
	}
	if err == nil {
		err = work(m)
	}
	if err != nil && ctx.Err() != nil {
		return harmless("The provisioner was interrupted.")
	}
	return err
}

// openAgent's connection is nil where there is none to close.
func openAgent(h host.Host) (agent.Agent, net.Conn, error) {
	if runtime.GOOS == "windows" { // its agents are at fixed places
		return sshagent.New()
	}
	path := h.Getenv("SSH_AUTH_SOCK")
	if path == "" {
		return nil, nil, errors.New("SSH_AUTH_SOCK is not set")
	}
	socket, err := net.Dial("unix", h.Path(path))
	if err != nil {
		return nil, nil, err
	}
	return agent.NewClient(socket), socket, nil
}

// connect tries until the timeout whatever the failure: a new machine gets its address, its server and its keys one by one.
func (m *machine) connect(ctx context.Context, signers []ssh.Signer, progress *transcript) (*ssh.Client, error) {
	target, err := m.target.clientConfigs(signers)
	if err != nil {
		return nil, err
	}
	attempt := func(ctx context.Context) (*ssh.Client, error) { return m.target.logIn(ctx, dialer(m.proxy), target) }
	if m.bastion != nil {
		bastion, err := m.bastion.clientConfigs(signers)
		if err != nil {
			return nil, err
		}
		attempt = func(ctx context.Context) (*ssh.Client, error) { return m.jump(ctx, bastion, target) }
	}

	deadline := time.Now().Add(m.timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var last error
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		m.announce(progress)
		limited, cancel := context.WithTimeout(ctx, attemptTimeout)
		client, err := attempt(limited)
		cancel()
		if err == nil {
			progress.say("Connected!")
			return client, nil
		} else if last == nil || time.Now().Before(deadline) { // an attempt that was cut short tells nothing
			last = err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", harmless("timeout - last error"), last)
		}
	}
}

func (m *machine) jump(ctx context.Context, bastion, target []*ssh.ClientConfig) (*ssh.Client, error) {
	first, err := m.bastion.logIn(ctx, dialer(m.proxy), bastion)
	if err != nil {
		return nil, fmt.Errorf("bastion: %w", err)
	}
	defer context.AfterFunc(ctx, func() { first.Close() })()
	second, err := m.target.logIn(ctx, first.DialContext, target)
	if err != nil {
		first.Close()
		return nil, err
	}
	go keepAlive(first)
	go func() {
		_ = second.Wait()
		first.Close()
	}()
	return second, nil
}

// logIn returns the first configuration's error.
func (h hop) logIn(ctx context.Context, dial dialFunc, configs []*ssh.ClientConfig) (_ *ssh.Client, first error) {
	for _, config := range configs {
		conn, err := dial(ctx, "tcp", h.address())
		if err != nil {
			return nil, err
		}
		stop := context.AfterFunc(ctx, func() { conn.Close() })
		session, channels, requests, err := ssh.NewClientConn(conn, h.address(), config)
		inTime := stop()
		if inTime && err == nil {
			return ssh.NewClient(session, channels, requests), nil
		}
		first = cmp.Or(first, fmt.Errorf("logging in to %s@%s: %w", h.user, h.address(), cmp.Or(ctx.Err(), err)))
	}
	return nil, first
}

func (m *machine) announce(progress *transcript) {
	describe := func(heading string, h hop) {
		progress.say("%s", heading)
		progress.say("  Host: %s", h.host)
		progress.say("  User: %s", h.user)
		progress.say("  Password: %t", h.password != "")
		progress.say("  Private key: %t", h.privateKey != "")
		progress.say("  Certificate: %t", h.certificate != "")
		progress.say("  SSH Agent: %t", m.keyring != nil)
		progress.say("  Host key checked: %t", h.hostKey != "")
	}
	describe("Connecting over SSH:", m.target)
	if m.bastion != nil {
		describe("Through the bastion:", *m.bastion)
	}
}

// keepAlive ends a connection whose server has stopped answering. It returns soon after the connection closes.
func keepAlive(client *ssh.Client) {
	silence := time.AfterFunc(keepAliveTimeout, func() { client.Close() })
	defer silence.Stop()
	for range time.Tick(keepAliveEvery) {
		if _, _, err := client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			return
		}
		silence.Reset(keepAliveTimeout)
	}
}

// word makes a path one word of a remote command, which no shell expands and no program takes for a flag.
func (m *machine) word(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = "." + path[1:] // a session starts in the home folder
	}
	if strings.HasPrefix(path, "-") || !strings.ContainsAny(path, `/\:`) {
		path = "./" + path
	}
	switch {
	case !m.windows:
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'", nil
	case strings.ContainsAny(path, "\"%$`\r\n"): // the shell may be cmd or PowerShell, and no quoting suits both
		return "", harmless("A path on Windows must not hold a quotation mark, a backtick, a line break, % or $.")
	case strings.ContainsAny(path, " \t&|<>^(){};,='@#!"):
		return `"` + strings.TrimRight(path, `\`) + `"`, nil
	default:
		return path, nil
	}
}
