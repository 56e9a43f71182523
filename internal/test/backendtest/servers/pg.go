package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/testenv"
)

// Postgres starts a new cluster, whose superuser "loam" needs no password. Each state has its own schema.
// PostgreSQL refuses to run as root, so under root it runs as "nobody", who must be able to reach its programs.
func Postgres(t testing.TB) Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "loam-pg") //nolint:usetesting // another user cannot enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	run := func(program string, args ...string) {
		t.Helper()
		cmd := exec.Command(testenv.Need(t, program), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir = dir
		unprivileged(t, cmd)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	port := testenv.FreePort(t)
	run("initdb", "--no-sync", "--auth=trust", "--username=loam", "--encoding=UTF8", "--locale=C")
	run("pg_ctl", "start", "--wait", "--log=log", "-o", "-p "+port+" -c listen_addresses=127.0.0.1 "+
		"-c unix_socket_directories= -c fsync=off")
	t.Cleanup(func() { run("pg_ctl", "stop", "--wait", "--mode=immediate") })
	return func(name string) Config {
		return Config{Type: "pg", Settings: Settings{
			"conn_str":    cty.StringVal("postgres://loam@127.0.0.1:" + port + "/postgres?sslmode=disable"),
			"schema_name": cty.StringVal(name),
		}}
	}
}
