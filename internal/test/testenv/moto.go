package testenv

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// Moto starts a mock of AWS for the length of the test, and returns its URL.
func Moto(t testing.TB) string {
	t.Helper()
	port := FreePort(t)
	cmd := exec.Command(Need(t, "moto_server"), "-H", "127.0.0.1", "-p", port)
	cmd.Env = append(os.Environ(), "MOTO_IAM_LOAD_MANAGED_POLICIES=true", "AWS_EC2_METADATA_DISABLED=true")
	Serve(t, cmd, port)
	return "http://127.0.0.1:" + port
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// Serve runs a server until the test ends. It returns once the server accepts connections on the loopback port.
func Serve(t testing.TB, cmd *exec.Cmd, port string) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})
	for deadline := time.After(3 * time.Minute); ; {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			conn.Close()
			return
		}
		select {
		case <-exited:
			t.Fatalf("%s ended before it listened: %s", cmd.Path, cmd.ProcessState)
		case <-deadline:
			t.Fatalf("%s does not listen on port %s", cmd.Path, port)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
