package encryption

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"

	"loam/internal/host"
)

// program speaks OpenTofu's protocol: it prints a header, reads one request and prints one reply, each as JSON.
// Its arguments and all that it prints may hold secrets, so no error quotes them.
type program struct {
	ctx      context.Context
	host     host.Host
	name     string // as errors call it
	words    []string
	magic    string // in its header
	patience time.Duration
	hasHung  atomic.Bool // nobody waits for it twice
}

func (l *loader) program(content *hcl.BodyContent, name, magic string) *program {
	words := argument[[]string](l, content, name, nil)
	l.insist(content, name, len(words) > 0 && words[0] != "", "a list of a program and its arguments")
	return &program{ctx: l.ctx, host: l.host, name: "the " + name, words: words, magic: magic, patience: patience}
}

// run starts the program once more if it was interrupted. A Ctrl-C reaches all that run in the terminal, and the first must
// not keep the state from being saved. In a process group of its own, a program could not ask for a passphrase.
func run[Reply any](p *program, request []byte) (Reply, error) {
	reply, err := runOnce[Reply](p, request)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && isInterrupt(exit) {
		return runOnce[Reply](p, request)
	}
	return reply, err
}

func isInterrupt(exit *exec.ExitError) bool {
	const byShell, byWindows = 130, 0xC000013A
	status, _ := exit.Sys().(syscall.WaitStatus)
	code := uint32(exit.ExitCode())
	return status.Signal() == syscall.SIGINT || code == byShell || code == byWindows
}

func runOnce[Reply any](p *program, request []byte) (reply Reply, err error) {
	hung := fmt.Errorf("%s did not end within %s", p.name, p.patience)
	if p.hasHung.Load() {
		return reply, hung
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.patience)
	defer cancel()
	cmd := p.host.Command(ctx, p.words[0], p.words[1:]...)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(request), time.Second
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return reply, fmt.Errorf("%s cannot be started: %w", p.name, whyNotStarted(cmd, err))
	}
	context.AfterFunc(ctx, func() { _ = stdout.Close() }) // a child of the program may hold the other end
	text, replyErr := p.read(stdout)
	if replyErr != nil {
		time.AfterFunc(time.Second, cancel) // one that is failing has the time to say so
	}
	err = cmd.Wait()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		p.hasHung.Store(true)
		return reply, hung
	case err != nil && ctx.Err() == nil && !errors.Is(err, exec.ErrWaitDelay):
		return reply, fmt.Errorf("%s failed with %w (what it printed may hold secrets, so run it by hand to see that)", p.name, err)
	case replyErr != nil:
		return reply, fmt.Errorf("%s %w", p.name, replyErr)
	case json.Unmarshal(text, &reply, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)) != nil:
		return reply, fmt.Errorf("%s printed a reply with a field that is unknown, of another type or not in base64", p.name)
	}
	return reply, nil
}

func whyNotStarted(cmd *exec.Cmd, err error) error {
	isFound := cmd.Err == nil
	switch {
	case !isFound && strings.Contains(cmd.Args[0], " "): // the error would quote what may be arguments
		return errors.New("its first element names no program; give each argument as an element of its own")
	case isFound && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOEXEC)):
		return fmt.Errorf(`%w; a script must begin with "#!" and an installed interpreter, without a byte order mark or CRLF`, err)
	}
	return err
}

// read returns the reply. It does not wait for the output to end, which an agent that the program has started may never let it.
func (p *program) read(stdout io.Reader) (jsontext.Value, error) {
	var header struct {
		Magic   string `json:"magic"`
		Version int    `json:"version"`
	}
	in := jsontext.NewDecoder(stdout)
	if json.UnmarshalDecode(in, &header, json.MatchCaseInsensitiveNames(true)) != nil || header.Magic != p.magic {
		return nil, fmt.Errorf(`did not begin with the line {"magic":%q,"version":1}`, p.magic)
	} else if header.Version != 1 {
		return nil, fmt.Errorf("speaks version %d of the protocol, and Loam speaks 1", header.Version)
	}
	reply, err := in.ReadValue()
	if err != nil {
		return nil, errors.New("printed no JSON after its header")
	}
	return reply, nil
}
