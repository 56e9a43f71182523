//go:build unix

package provision

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// connectOnly is a remote-exec with nothing to run.
func connectOnly() args { return args{"scripts": []string{}} }

func afterConnecting(lines []string) []string { return lines[slices.Index(lines, "Connected!")+1:] }

func TestRemoteExec(t *testing.T) {
	s, dir := startServer(t), t.TempDir()
	lines, diags := run(t, "remote-exec", args{"inline": []string{"a=1", "false", `echo "$a $TERM"`, "printf end >&2"}}, s.connection(nil))
	if diags != nil || !slices.Equal(afterConnecting(lines), []string{"1 xterm", "end"}) {
		t.Errorf("got %q, %v", lines, diags)
	}
	left := must(filepath.Glob(s.dir + "/it's *.sh"))
	if info := must(os.Stat(left[0])); info.Size() != 0 || info.Mode().Perm() != 0o700 {
		t.Errorf("the script was left as %v", info)
	}

	scripts := []string{write(t, dir+"/a", "#!/bin/cat\ntext"), write(t, dir+"/b", "exit 3"), write(t, dir+"/c", "echo never")}
	lines, diags = run(t, "remote-exec", args{"scripts": scripts}, s.connection(args{"script_path": "relative.sh"}))
	wantError(t, diags, "exited with status 3")
	if !slices.Equal(afterConnecting(lines), []string{"#!/bin/cat", "text"}) {
		t.Errorf("got %q", lines)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wantError(t, runWith(ctx, t, "remote-exec", args{"inline": []string{"echo up", "sleep 600"}}, s.connection(nil), func(line string) {
		if line == "up" {
			cancel()
		}
	}), "interrupted")
}

func TestFile(t *testing.T) {
	s, source := startServer(t), filepath.Join(t.TempDir(), "src")
	write(t, source+"/sub dir/f", "data")
	write(t, s.dir+"/there/other", "")
	const odd = `-a 'b' "c" $(d); *`
	for _, test := range []struct {
		config args
		lands  string
	}{
		{args{"content": "data", "destination": odd}, odd},
		{args{"content": "data", "destination": "~/at home"}, "at home"},
		{args{"source": source + "/sub dir/f", "destination": s.dir + "/renamed"}, "renamed"},
		{args{"source": source + "/sub dir/f", "destination": "there/"}, "there/f"},
		{args{"source": source, "destination": "there"}, "there/src/sub dir/f"},
		{args{"source": source, "destination": "new"}, "new/sub dir/f"},
		{args{"source": source + "/", "destination": "there"}, "there/sub dir/f"},
		{args{"source": source + "/", "destination": "newer"}, "newer/sub dir/f"},
	} {
		_, diags := run(t, "file", test.config, s.connection(nil))
		if got, err := os.ReadFile(filepath.Join(s.dir, test.lands)); diags != nil || string(got) != "data" {
			t.Errorf("%v: got %q, %v, %v", test.config, got, err, diags)
		}
	}
	_, diags := run(t, "file", args{"content": "", "destination": "absent/f"}, s.connection(nil))
	wantError(t, diags, "No such file")
}

func TestWaysIn(t *testing.T) {
	s, stranger := startServer(t), newKey()
	proxy := listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil || request.Host != fmt.Sprint("127.0.0.1:", s.port) || request.Header.Get("Proxy-Authorization") != "Basic dTpw" {
			fmt.Fprint(conn, "HTTP/1.1 407 Who\r\n\r\n")
			return
		}
		target := must(net.Dial("tcp", request.Host))
		defer target.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(conn, target) }()
		_, _ = io.Copy(target, conn)
	}).(*net.TCPAddr).Port
	for name, test := range map[string]struct {
		connection args
		err        string
	}{
		"certificate": {
			args{"private_key": stranger.private, "certificate": s.authority.certify(stranger, ssh.UserCert, s.login)}, "",
		},
		"host key":        {args{"host_key": s.host.public}, ""},
		"second host key": {args{"host_key": s.otherHost.public}, ""},
		"host authority":  {args{"host_key": s.authority.public}, ""},
		"bastion":         {args{"bastion_host": "127.0.0.1", "bastion_host_key": s.host.public}, ""},
		"proxy": {
			args{"proxy_host": "127.0.0.1", "proxy_port": proxy, "proxy_user_name": "u", "proxy_user_password": "p"}, "",
		},
		"refusing proxy":     {args{"proxy_host": "127.0.0.1", "proxy_port": proxy}, "407"},
		"wrong key":          {args{"private_key": stranger.private}, "unable to authenticate"},
		"wrong host key":     {args{"host_key": stranger.public}, "host key mismatch"},
		"wrong bastion":      {args{"bastion_host": "127.0.0.1", "bastion_host_key": stranger.public}, "bastion: logging in"},
		"path for a key":     {args{"private_key": "id_rsa"}, "file()"},
		"others certificate": {args{"certificate": s.authority.certify(stranger, ssh.UserCert, s.login)}, "not an SSH certificate for"},
		"no agent":           {args{"agent": true}, "SSH agent"},
		"winrm":              {args{"type": "winrm"}, "does not support WinRM"},
		"no host":            {args{"host": ""}, "host must not be empty"},
		"bad port":           {args{"port": 1.5}, "whole number"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if test.err != "" {
				test.connection["timeout"] = "5s"
				_, diags := run(t, "remote-exec", connectOnly(), s.connection(test.connection))
				wantError(t, diags, test.err)
				return
			}
			lines, diags := run(t, "remote-exec", args{"inline": []string{"echo in"}}, s.connection(test.connection))
			if diags != nil || !slices.Contains(lines, "in") {
				t.Errorf("got %q, %v", lines, diags)
			}
		})
	}
}

func TestAgent(t *testing.T) {
	s, keyring := startServer(t), agent.NewKeyring()
	for i, key := range []keyPair{newKey(), newKey(), newKey(), newKey(), s.user} { // more than the server lets a client try
		if err := keyring.Add(agent.AddedKey{PrivateKey: key.raw, Comment: fmt.Sprint("key", i)}); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("SSH_AUTH_SOCK", listen(t, "unix", t.TempDir()+"/a", func(conn net.Conn) { _ = agent.ServeAgent(keyring, conn) }).String())
	for _, identity := range []string{"key4", write(t, s.dir+"/id", s.user.private)} {
		connection := s.connection(args{"private_key": "", "agent_identity": identity})
		lines, diags := run(t, "remote-exec", args{"inline": []string{"ssh-add -l"}}, connection)
		if diags != nil || !strings.Contains(lines[len(lines)-1], "key4") {
			t.Errorf("%s: got %q, %v", identity, lines, diags)
		}
	}
}

func TestPasswordIsTriedUntilTheMachineIsReady(t *testing.T) {
	t.Setenv("SSH_AUTH_SOCK", "")
	for _, interactive := range []bool{false, true} {
		var attempts atomic.Int32
		port := passwordServer(t, func(password string) bool { return attempts.Add(1) > 1 && password == "hush" }, interactive)
		lines, diags := run(t, "remote-exec", connectOnly(), args{"host": "127.0.0.1", "port": port, "password": "hush", "timeout": "30s"})
		if diags != nil || attempts.Load() != 2 || strings.Contains(fmt.Sprint(lines), "hush") {
			t.Errorf("%d attempts gave %q, %v", attempts.Load(), lines, diags)
		}
	}
}

func TestWindowsPaths(t *testing.T) {
	m := &machine{settings: &settings{windows: true}}
	for path, want := range map[string]string{"C:/a/b.cmd": "C:/a/b.cmd", `C:\a & b\`: `"C:\a & b"`, "C:/%PATH%": "", `C:/"`: ""} {
		if got, err := m.word(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", path, got, err)
		}
	}
}
