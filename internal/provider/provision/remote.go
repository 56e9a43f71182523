package provision

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/provider/schema"
)

type remoteExec struct{ host host.Host }

func (remoteExec) Schema() *schema.Block {
	return &schema.Block{Attributes: map[string]*schema.Attribute{
		"inline":  optional(cty.List(cty.String)),
		"script":  optional(cty.String),
		"scripts": optional(cty.List(cty.String)),
	}}
}

func (remoteExec) Validate(config cty.Value) diag.List {
	if !exactlyOne(config, "inline", "script", "scripts") {
		return diag.Errorf("Invalid remote-exec provisioner configuration", `Exactly one of "inline", "script" and "scripts" must be set.`)
	}
	return nil
}

func (r remoteExec) Run(ctx context.Context, config, connection cty.Value, output func(string)) diag.List {
	if diags := r.Validate(config); diags != nil {
		return diags
	}
	log := &transcript{output: output}
	scripts, err := r.readScripts(config)
	if err == nil {
		err = onMachine(ctx, r.host, connection, log, log, func(m *machine) (err error) {
			for i := 0; err == nil && i < len(scripts); i++ {
				err = m.runScript(scripts[i])
			}
			return err
		})
	}
	return diag.FromError("remote-exec provisioner error", log.redact(err))
}

func (r remoteExec) readScripts(config cty.Value) (scripts []string, err error) {
	if !config.GetAttr("inline").IsNull() {
		return []string{strings.Join(texts(config, "inline"), "\n") + "\n"}, nil
	}
	paths := texts(config, "scripts")
	if !config.GetAttr("script").IsNull() {
		paths = []string{text(config, "script")}
	}
	for _, path := range paths {
		content, err := os.ReadFile(r.host.Path(path))
		if err != nil {
			return nil, fmt.Errorf("cannot read the script: %w", r.host.AsGiven(path, err))
		}
		scripts = append(scripts, string(content))
	}
	return scripts, nil
}

// runScript empties the uploaded copy after a success, since it may hold secrets. After a failure it stays, to be looked at.
func (m *machine) runScript(script string) error {
	path := strings.ReplaceAll(m.scriptPath, "%RAND%", strconv.Itoa(int(rand.Int32())))
	command, err := m.word(path)
	if err != nil {
		return err
	}
	if !m.windows {
		command = "chmod 0700 " + command + " && " + command
		if !strings.HasPrefix(script, "#!") {
			script = "#!/bin/sh\n" + script
		}
	}
	if err := m.uploadText(path, 0o700, script); err != nil {
		return fmt.Errorf("cannot upload the script: %w", err)
	}
	if err := m.run(command); err != nil {
		return fmt.Errorf("error executing %q: %w", path, err)
	}
	_ = m.uploadText(path, 0o700, "") // the script may have ended by rebooting the machine
	return nil
}

// run gives the command a terminal, which sudo may insist on, and which hangs up on it when the connection closes.
func (m *machine) run(command string) error {
	session, err := m.client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	// The server may refuse either, and the command runs without.
	if !m.windows {
		_ = session.RequestPty("xterm", 40, 80, ssh.TerminalModes{ssh.ECHO: 0})
	}
	if m.keyring != nil {
		_ = agent.RequestAgentForwarding(session)
	}
	session.Stdout, session.Stderr = m.log, m.log
	defer m.log.endLine()
	return session.Run(command)
}
