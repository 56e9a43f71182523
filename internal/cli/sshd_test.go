package cli_test

import (
	"fmt"
	"os/user"

	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/test/testenv"
)

// sshd starts OpenSSH's server on loopback. It admits the present user by the key in the file "user",
// has the key "host", and sets $TF_VAR_port and $TF_VAR_user.
func sshd(ts *testscript.TestScript, _ bool, _ []string) {
	t := testOf(ts)
	testenv.Need(t, "ssh-keygen")
	for _, key := range []string{"user", "host"} {
		ts.Check(ts.Exec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key))
	}
	port := testenv.SSHD(t, fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %s\nSetEnv HOME=%s\n",
		ts.MkAbs("host"), ts.MkAbs("user.pub"), ts.Getenv("HOME")))
	login, err := user.Current()
	ts.Check(err)
	ts.Setenv("TF_VAR_port", port)
	ts.Setenv("TF_VAR_user", login.Username)
}
