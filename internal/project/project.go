// Package project is one root module with its state: it initialises, plans, applies in rounds, and edits the state.
//
// Open fixes the folder, the environment, the workspace and the variables, and the backend is chosen once.
// Nothing here reads the process's folder or environment, so projects can run side by side.
//
// A method returns only what stopped it. Warnings are kept until something is about to be asked or applied, and
// Warnings returns the rest. A Project serves one command on one goroutine, apart from Kill and Sources.
package project

import (
	"cmp"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/provider/plugin"
	"loam/internal/state/encryption"
	"loam/internal/state/history"
	"loam/internal/state/store"
)

// Options say where a project is, and how its commands run.
type Options struct {
	Host        host.Host
	StartDir    string // path.cwd, where that is not the host's folder
	ConfigDir   string // the root module, where that is not the host's folder
	WithQueries bool   // load .tfquery.hcl files too
	DataDir     string // in place of TF_DATA_DIR and .terraform
	InWorkspace string // in place of TF_WORKSPACE and the selected one

	// UsualDataDir is the folder that DataDir stands in for. It still holds the selected workspace.
	UsualDataDir string

	Command     history.Command // what the history says was run
	Assignments []Assignment
	Parallelism engine.Parallelism
	Unlocked    bool // -lock=false
	Roams       bool // another machine must be able to go on after a crash
	LockTimeout time.Duration
	StateFiles  StateFiles

	IgnoreRemoteVersion bool // write a state even if the service runs it with an older Terraform

	Console          Console
	Stdin            io.Reader // what the file name "-" reads
	Interactive      bool      // providers may use the terminal
	Log, ProviderLog hclog.Logger
	Mask             *addr.Mask // learns the instance keys that are secrets
	Shared           *Shared    // nil for a lone project
}

// Project is an open root.
type Project struct {
	Options
	dataDir   string // where init keeps what it installs and learns
	workspace selectedWorkspace
	variables *variables

	files   *config.Loader // of the disk, or of a saved plan once that is loaded
	tree    *config.Tree   // once it is loaded
	helpers []*config.Tree // the modules that tests run in its place

	backend *backendChoice     // once it is chosen
	hosting hosting            // once the state has been opened
	inInit  bool               // so a service may lack the workspace
	keys    *encryption.Config // once they are derived

	books map[*store.Store]*history.Book // the history of each open state

	neighbours *neighbours // nil outside an estate

	warnings diag.List
	closers  []func() diag.List

	mu      sync.Mutex
	plugins []*plugin.Factory
}

// Open reads the selected workspace and the variables' values. Whichever command needs them reports what is wrong with them.
func Open(options Options) *Project {
	h := options.Host
	options.StartDir, options.ConfigDir = cmp.Or(options.StartDir, h.Dir()), cmp.Or(options.ConfigDir, ".")
	options.Mask = cmp.Or(options.Mask, &addr.Mask{})
	options.Log = cmp.Or(options.Log, hclog.NewNullLogger())
	options.ProviderLog = cmp.Or(options.ProviderLog, options.Log)

	p := &Project{Options: options, dataDir: cmp.Or(options.DataDir, h.Getenv("TF_DATA_DIR"), ".terraform")}
	p.workspace = readWorkspace(h, cmp.Or(options.UsualDataDir, p.dataDir), options.InWorkspace)
	p.books = map[*store.Store]*history.Book{}
	p.readFolder()
	return p
}

func (p *Project) readFolder() {
	p.files = config.NewLoader(config.DiskFiles(p.Host))
	p.files.Query, p.files.Syntax = p.WithQueries, p.caches().syntax
	p.variables = readVariables(p.Host, p.files, p.Assignments, p.Console)
}

// Close stores and unlocks what is open, and ends the providers. A second call does nothing.
func (p *Project) Close() diag.List { return p.closeFrom(0) }

// closeFrom closes what was opened after there were that many closers.
func (p *Project) closeFrom(first int) (diags diag.List) {
	closers := slices.Clone(p.closers[first:])
	p.closers = p.closers[:first]
	for _, closer := range slices.Backward(closers) {
		diags = append(diags, closer()...)
	}
	return p.errorsOf(diags)
}

// Kill ends the providers at once, for a process that is about to exit.
func (p *Project) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, factory := range p.plugins {
		factory.Kill()
	}
}

// rest ends the providers' idle processes. Their schemas stay, and the next command starts what it needs.
func (p *Project) rest() {
	for _, factory := range p.plugins {
		factory.Rest()
	}
}

// Warnings returns those that have not been shown, and forgets them.
func (p *Project) Warnings() diag.List {
	warnings := p.warnings
	p.warnings = nil
	return warnings
}

// Sources is what diagnostics can quote.
type Sources struct {
	Files   map[string][]byte
	Config  *config.Tree // nil until it is loaded
	Helpers []*config.Tree
}

// Sources returns what has been read so far.
func (p *Project) Sources() Sources { return Sources{p.files.Sources(), p.tree, p.helpers} }

// onClose adds work for Close, where the last runs first.
func (p *Project) onClose(closer func() diag.List) { p.closers = append(p.closers, closer) }

// fails reports whether there is an error, in which case the caller returns the list. Otherwise it keeps the warnings.
func (p *Project) fails(diags diag.List) bool {
	if diags.HasErrors() {
		return true
	}
	p.warnings = append(p.warnings, diags...)
	return false
}

// errorsOf is fails for a last step.
func (p *Project) errorsOf(diags diag.List) diag.List {
	if p.fails(diags) {
		return diags
	}
	return nil
}

// showWarnings shows those that are kept, each once: a round's plan repeats what the apply before it found.
func (p *Project) showWarnings() { p.Console.Diagnostics(diag.Distinct(p.Warnings())) }

func (p *Project) warn(summary, detail string, args ...any) {
	p.warnings = append(p.warnings, diag.Warnf(summary, detail, args...)...)
}
