package cli

import (
	"io"
	"os"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/state/encryption"
	"loam/internal/view"
)

// session is one run of one command: its streams, the options that commands share, and what it has opened.
type session struct {
	stdin          *os.File
	stdout, stderr io.Writer
	log            hclog.Logger

	host        host.Host
	command     string // its name
	originalDir string // the working folder before -chdir
	exitCode    int    // used where the command returns no error

	options

	files   *config.Loader   // every file that is read, so that diagnostics can quote it
	disk    *config.Loader   // the same, unless files has become a saved plan's
	tree    *config.Tree     // once it is loaded
	helpers []*config.Tree   // the modules that tests run in its place
	given   map[string]given // see givenValues
	mask    addr.Mask        // the instance keys that are secrets, as far as they are known
	shown   view.View        // see view

	ciphers *encryption.Config // see encryption

	mu      sync.Mutex
	closers []func() diag.List
	killers []func()
}

func newSession() *session {
	s := &session{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, options: defaultOptions(), files: config.NewLoader(config.DiskFiles(host.Host{}))}
	s.disk = s.files
	s.originalDir, _ = os.Getwd() // without one, the first file that is read gives the better error
	s.log = newLogger(s.stderr, &s.mask)
	return s
}

// onClose runs the function after the command, also after a panic. The last one added runs first.
func (s *session) onClose(closer func() diag.List) { s.closers = append(s.closers, closer) }

func (s *session) close() (diags diag.List) {
	closers := s.closers
	s.closers = nil
	for _, closer := range slices.Backward(closers) {
		diags = append(diags, closer()...)
	}
	return diags
}

// onKill runs the function, from another goroutine, just before a second interrupt ends the process.
func (s *session) onKill(killer func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.killers = append(s.killers, killer)
}
