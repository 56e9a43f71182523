package cli

import (
	"io"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/term"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/estate"
	"loam/internal/host"
	"loam/internal/project"
	"loam/internal/view"
	"loam/internal/view/timing"
)

// session is one run of one command: its streams, the options that commands share, and its project.
type session struct {
	stdin          *os.File
	stdout, stderr io.Writer
	log            hclog.Logger
	mask           addr.Mask // the instance keys that are secrets, as far as they are known

	program  program
	alias    view.Alias
	command  string // its name
	exitCode int    // used where the command returns no error
	options

	project *project.Project  // see open
	estate  *estate.Estate    // see openEstate
	quoted  map[string][]byte // what diagnostics quote where there is no project
	shown   view.View         // see view
	told    diag.List         // the diagnostics that it has shown
	screen  *estateScreen     // see openEstate
	typing  chan typed        // of a read that a withdrawn question has left under way
	into    *jsonFile         // see startJSON

	measuring sync.Once // see events
	measures  []func(root string, e event.Event)
	meters    []func() diag.List // what ends each measurement
	trace     *timing.Trace      // nil where no spans are exported

	mu      sync.Mutex
	killers []func()
}

func newSession(h host.Host, p program) *session {
	s := &session{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, options: defaultOptions(h), quoted: map[string][]byte{}}
	s.noEscapes = !enableEscapes(os.Stdout) || !enableEscapes(os.Stderr)
	s.noColor = s.noColor || s.noEscapes // which also ends the live view
	s.program, s.log = p, newLogger(h, s.stderr, &s.mask)
	return s
}

// open opens the project that the flags describe. A command calls it once.
func (s *session) open() *project.Project {
	s.project = project.Open(s.projectOptions())
	s.onKill(s.project.Kill)
	return s.project
}

func (s *session) projectOptions() project.Options {
	options := s.Options
	options.Console, options.Stdin, options.Interactive = console{s}, s.stdin, term.IsTerminal(int(s.stdin.Fd()))
	options.Log, options.ProviderLog, options.Mask = s.log, providerLogger(s.Host, s.log), &s.mask
	options.Unlocked = !s.lock
	return options
}

// close follows the command, also after a panic.
func (s *session) close() (diags diag.List) {
	if s.project != nil {
		diags = s.project.Close()
	}
	if s.estate != nil {
		diags = s.estate.Close()
	}
	for _, end := range s.meters {
		diags = append(diags, end()...)
	}
	s.meters = nil
	return diags
}

// onKill runs the function, from another goroutine, just before a second interrupt ends the process. The last one added runs first.
func (s *session) onKill(killer func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.killers = append(s.killers, killer)
}
