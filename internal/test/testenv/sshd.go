package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// SSHD starts OpenSSH's server on loopback, and returns its port. It takes no passwords, so the settings name its keys.
func SSHD(t testing.TB, settings string) (port string) {
	t.Helper()
	program, port, path := Need(t, "sshd"), FreePort(t), filepath.Join(t.TempDir(), "sshd_config")
	if os.Geteuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // Debian's sshd needs it as root, and leaves it to the service to make
	}
	settings = "ListenAddress 127.0.0.1:" + port + "\nStrictModes no\nPidFile none\n" +
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\n" + settings
	if err := os.WriteFile(path, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	Serve(t, exec.Command(program, "-D", "-e", "-f", path), port)
	return port
}
