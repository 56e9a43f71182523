//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestWalkthrough does what docs/walkthrough.md says. An hcl block is the file that its first line names.
// A console block holds commands, each with its output.
func TestWalkthrough(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/walkthrough.md")
	if err != nil {
		t.Fatal(err)
	}
	folder, commands := t.TempDir(), 0
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		switch language, text := block[1], block[2]; language {
		case "hcl":
			name, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
			if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		case "console":
			for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, shown, _ := strings.Cut(step, "\n")
				runAsShown(t, folder, command, shown)
				commands++
			}
		default:
			t.Fatalf("this block is neither hcl nor console:\n%s", text)
		}
	}
	if commands == 0 {
		t.Fatal("the page has no commands")
	}
}

// runAsShown answers yes to each question. The command must succeed, unless its output ends with the shell's word "Killed".
func runAsShown(t *testing.T, folder, command, shown string) {
	t.Helper()
	shown, killed := strings.CutSuffix(shown, "Killed\n")
	cmd := exec.Command("sh", "-c", "exec "+command)
	cmd.Dir, cmd.Stdin = folder, strings.NewReader("yes\nyes\n")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NO_COLOR=1"}
	output, err := cmd.CombinedOutput()
	if signalled := cmd.ProcessState.ExitCode() == -1; signalled != killed || err != nil && !killed {
		t.Fatalf("%s ended with %v:\n%s", command, err, output)
	}
	if !outputPattern(shown).MatchString(string(output)) {
		t.Fatalf("%s printed:\n%s\nThe page shows:\n%s", command, output, shown)
	}
}

// outputPattern matches the lines shown, with any empty lines between them. A line "..." stands for any lines.
func outputPattern(shown string) *regexp.Regexp {
	pattern := `\A\n*`
	for line := range strings.SplitSeq(shown, "\n") {
		switch line {
		case "":
		case "...":
			pattern += `(.*\n)*`
		default:
			pattern += regexp.QuoteMeta(line) + `\n+`
		}
	}
	return regexp.MustCompile(pattern + `\z`)
}
