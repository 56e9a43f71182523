package campaign

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"loam/internal/test/testenv"
	"loam/internal/test/testprovider/cloud"
	"loam/workers/internal/test/farm"
)

// crew is a repository with its cloud, its states on moto, and its workers.
type crew struct {
	testing.TB
	farm        *farm.Farm
	dir         string
	cloud       cloud.Cloud
	env         []string
	prefix      string // of its states' keys
	store, logs string
	workers     []*process
}

func newCrew(t testing.TB, f *farm.Farm, dir string, sky cloud.Cloud, env []string) *crew {
	c := &crew{TB: t, farm: f, dir: dir, cloud: sky, prefix: rand.Text(), store: t.TempDir(), logs: t.ArtifactDir()}
	c.env = slices.Concat(env, f.Env(c.store))
	c.must("git", "init", "--quiet")
	return c
}

// emptyCrew has a folder and a cloud of its own.
func emptyCrew(t testing.TB, f *farm.Farm) *crew {
	settings, sky := filepath.Join(t.TempDir(), "mirror.tfrc"), t.TempDir()
	c := newCrew(t, f, t.TempDir(), cloud.Cloud(sky),
		append(os.Environ(), "TF_CLI_CONFIG_FILE="+settings, "FAKE_CLOUD_DIR="+sky, "XDG_CACHE_HOME="+t.TempDir()))
	c.write(settings, string(testenv.OnlyFrom(testenv.Mirror(t))))
	return c
}

func (c *crew) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *crew) write(path, text string) {
	c.check(os.MkdirAll(filepath.Dir(path), 0o755))
	c.check(os.WriteFile(path, []byte(text), 0o644))
}

// commit takes in the configuration alone.
func (c *crew) commit() {
	c.must("git", "add", "*.tf")
	c.must("git", "commit", "--quiet", "--allow-empty", "--message=Edit")
}

// Backend is that of ordering.Site.
func (c *crew) Backend(root string) (kind, arguments string) {
	return "s3", `bucket = "states"
key = "` + c.prefix + "/" + root + `/terraform.tfstate"
use_lockfile = true
use_path_style = true
skip_credentials_validation = true
skip_requesting_account_id = true`
}

// State is that of ordering.Site. It does not see the journal.
func (c *crew) State(root string) []byte {
	request, err := http.NewRequest(http.MethodGet, c.farm.S3+"/states/"+c.prefix+"/"+root+"/terraform.tfstate", nil)
	c.check(err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/s3/aws4_request")
	response, err := http.DefaultClient.Do(request)
	c.check(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if c.check(err); response.StatusCode == http.StatusNotFound {
		return nil
	} else if response.StatusCode != http.StatusOK {
		c.Fatalf("the state of %s: %s", root, response.Status)
	}
	return data
}

func (c *crew) calls() []cloud.Call {
	calls, err := c.cloud.Calls()
	c.check(err)
	return calls
}

// process writes all that it prints to a file among the crew's logs.
type process struct {
	*exec.Cmd
	log   string
	ended chan struct{}
	err   error
}

func (c *crew) start(program string, args ...string) *process {
	log, err := os.CreateTemp(c.logs, program)
	c.check(err)
	defer log.Close()
	p := &process{Cmd: exec.Command(program, args...), log: log.Name(), ended: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = c.dir, c.env, log, log
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true} // or a paused one may bring SIGHUP on its group
	c.check(p.Start())
	go func() {
		p.err = p.Wait()
		close(p.ended)
	}()
	c.Cleanup(func() { p.end(syscall.SIGKILL) })
	return p
}

func (c *crew) must(program string, args ...string) string {
	c.Helper()
	p := c.start(program, args...)
	if <-p.ended; p.err != nil {
		c.Fatalf("%v: %v\n%s", p.Args, p.err, p.printed())
	}
	return p.printed()
}

func (p *process) printed() string {
	text, _ := os.ReadFile(p.log) // it is there until the test ends
	return string(text)
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) end(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // it fails only for one that has ended
	<-p.ended
}

// hire starts workers, each with a folder of its own, and returns once they serve.
func (c *crew) hire(count int, args ...string) {
	for range count {
		c.workers = append(c.workers, c.start("loam-worker", append([]string{"serve", "-repository=.", "-dir=" + c.TempDir()}, args...)...))
	}
	for _, w := range c.workers {
		c.awaitPrinted(w, "Serving the queue")
	}
}

// replace ends a worker, and starts another in its folder.
func (c *crew) replace(index int, signal syscall.Signal) {
	c.workers[index].end(signal)
	c.workers[index] = c.start("loam-worker", c.workers[index].Args[1:]...)
	c.awaitPrinted(c.workers[index], "Serving the queue")
}

// await reports whether the condition has come about before the process ended.
func (c *crew) await(p *process, condition func() bool) bool {
	c.Helper()
	for deadline := time.Now().Add(30 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if hadEnded := p.hasEnded(); condition() {
			return true
		} else if hadEnded {
			return false
		}
	}
	c.Fatalf("%v stands still:\n%s", p.Args, p.printed())
	return false
}

func (c *crew) awaitPrinted(p *process, text string) {
	c.Helper()
	if !c.await(p, func() bool { return strings.Contains(p.printed(), text) }) {
		c.Fatalf("%v ends with %v:\n%s", p.Args, p.err, p.printed())
	}
}

var runName = regexp.MustCompile(`\d{8}-\d{6}-[a-z2-7]{8}`)

// runOf returns the name of the run that a client has started.
func (c *crew) runOf(client *process) string {
	c.awaitPrinted(client, "loam-worker attach ")
	return runName.FindString(client.printed())
}

func timeoutFlag() string { return fmt.Sprint("-worker-timeout=", *patience) }
