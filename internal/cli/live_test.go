//go:build unix

package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

const liveConfig = `
resource "terraform_data" "quick" {}
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "until [ -e released ]; do sleep 0.05; done" }
}
resource "terraform_data" "bad" {
  provisioner "local-exec" { command = "exit 3" }
}`

// screenOf returns what a terminal shows after the output, of whose codes only those that erase lines matter.
func screenOf(output string) string {
	codes := regexp.MustCompile(`\r\x1b\[(\d+)A\x1b\[J|\x1b\[[?\d;]*[a-z]|\r|[^\r\x1b]+`)
	screen := ""
	for _, piece := range codes.FindAllStringSubmatch(output, -1) {
		if up, _ := strconv.Atoi(piece[1]); up > 0 {
			lines := strings.SplitAfter(screen, "\n")
			screen = strings.Join(lines[:len(lines)-1-up], "")
		} else if !strings.ContainsAny(piece[0], "\r\x1b") {
			screen += piece[0]
		}
	}
	return screen
}

func TestLiveViewOnATerminal(t *testing.T) {
	dir := t.TempDir()
	release := func() error { return os.WriteFile(filepath.Join(dir, "released"), nil, 0o600) }
	cmd := exec.Command("loam", "apply", "-auto-approve")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TERM=xterm"}
	written := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(liveConfig), 0o600)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 100})
	if err := errors.Join(written, err); err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	watchdog := time.AfterFunc(time.Minute, func() { _ = release() })
	defer watchdog.Stop()

	// While one object is held back, the others' results are on the screen already, above the bar.
	midway := regexp.MustCompile(`(?s)✗ terraform_data.bad: Error: .*\n` +
		`Applying █+░+ 2/3 · 1 failed · \d+s\n  Creating +[1-9]\d*s  terraform_data.slow\n$`)
	output, seen := "", false
	for buffer := make([]byte, 4096); err == nil; {
		var n int
		n, err = terminal.Read(buffer)
		if output += string(buffer[:n]); !seen && midway.MatchString(screenOf(output)) {
			seen, err = true, release()
		}
	}
	screen := screenOf(output)
	if err := cmd.Wait(); !seen || cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("the run ended with %v, and the screen never showed the error beside the running work:\n%q", err, output)
	}
	ended := strings.Contains(screen, "terraform_data.slow: Creation complete") && strings.Contains(screen, "│ Error: ")
	if strings.Contains(screen, "Applying") || !ended {
		t.Errorf("the last screen should hold the results and the whole error, and no bar:\n%s", screen)
	}
}
