//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"loam/internal/test/testenv"
)

// service runs the jobs of docs/ci.md as a CI service would. Each reports whether the job succeeded.
type service interface {
	plan() bool
	apply() bool
	comment() string // the last one
}

// TestCI takes three pull requests through each pipeline of docs/ci.md, with the real conftest.
func TestCI(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*checkout) service{"GitHub": startGitHub, "GitLab": startGitLab, "Atlantis": startAtlantis} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, "conftest")
			c := newCheckout(t)
			ci := start(c)
			require := func(what string, holds bool) {
				t.Helper()
				if !holds {
					t.Fatalf("expected: %s\nThe comment:\n%s\nThe log:\n%s", what, ci.comment(), &c.log)
				}
			}
			commented := func(words string) bool {
				return strings.Contains(strings.Join(strings.Fields(ci.comment()), " "), words)
			}

			c.configure(1, 1)
			require("a good plan passes, with a comment", ci.plan() && commented("2 to add"))
			c.configure(1, 2)
			require("no other plan is applied", !ci.apply() && c.objects() == 0)
			c.configure(1, 1)
			require("the reviewed plan is applied", ci.apply() && c.objects() == 2)

			c.configure(0, 1)
			require("-deny fails the job, with a comment", !ci.plan() && commented("would be destroyed"))
			require("a denied plan is not applied", !ci.apply() && c.objects() == 2)

			c.configure(1, 22)
			require("-policy fails the job, with a comment", !ci.plan() && commented("21 new objects are too many"))
			require("a refused plan is not applied", !ci.apply() && c.objects() == 2)
		})
	}
}

// checkout is a folder with the files of the page, each of which its first line names.
type checkout struct {
	t   *testing.T
	dir string
	log strings.Builder
}

func newCheckout(t *testing.T) *checkout {
	c := &checkout{t: t, dir: t.TempDir()}
	page, err := os.ReadFile("../../docs/ci.md")
	c.check(err)
	for _, block := range regexp.MustCompile("(?ms)^```\\w+\n# ([^\n]*)\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		c.write(block[1], block[2])
	}
	c.write("part/main.tf", "variable \"size\" {}\nresource \"terraform_data\" \"item\" { count = var.size }\n")
	return c
}

func (c *checkout) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *checkout) path(name string) string { return filepath.Join(c.dir, name) }

func (c *checkout) write(name, content string) {
	c.check(os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
	c.check(os.WriteFile(c.path(name), []byte(content), 0o755))
}

// read returns "" for a file that does not exist.
func (c *checkout) read(name string) string {
	content, _ := os.ReadFile(c.path(name))
	return string(content)
}

// clean leaves of the earlier jobs only the state.
func (c *checkout) clean() {
	for _, name := range []string{".terraform", "reviewed.plan", "comment.md"} {
		c.check(os.RemoveAll(c.path(name)))
	}
}

func (c *checkout) configure(databases, servers int) {
	const call = "module %q {\n  source = \"./part\"\n  size = %d\n}\n"
	c.write("main.tf", fmt.Sprintf(call+call, "database", databases, "web", servers))
}

func (c *checkout) objects() int { return strings.Count(c.read("terraform.tfstate"), `"index_key"`) }

// shell runs lines in one shell, which stops at the first that fails.
func (c *checkout) shell(env map[string]string, lines ...string) (output string, ok bool) {
	cmd := exec.Command("sh", "-ec", strings.Join(lines, "\n"))
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + c.path("bin") + ":" + os.Getenv("PATH"), "HOME=" + c.dir}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	printed, err := cmd.CombinedOutput()
	fmt.Fprintf(&c.log, "$ %s\n%s", strings.Join(lines, "\n$ "), printed)
	return string(printed), err == nil
}
