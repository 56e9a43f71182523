// Package moduletest runs the test files of a module through the engine, and destroys what they made.
//
// Files run one after another, each with states of its own that live in memory. Within a file
// a run waits for the runs that it needs, and reads their results only after that.
package moduletest

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/state"
)

// Status is the verdict on a run, a file or a suite. A later one outweighs an earlier one.
type Status uint8

// The verdicts.
const (
	Pending Status = iota
	Skip
	Pass
	Fail  // an assertion did not hold; later runs go on
	Error // the run could not be carried out; later runs are skipped
)

func (s Status) String() string { return [...]string{"pending", "skip", "pass", "fail", "error"}[s] }

// Suite is the test files of one module, with what running them needs.
type Suite struct {
	Files     []*File
	Root      *config.Tree // the module under test
	Providers provider.Factory
	Host      host.Host
	Report    Reporter
	Log       hclog.Logger // may be nil
	Mask      *addr.Mask   // learns the keys that no report may show
	// Given returns the value that the command line, the environment or a variables file sets, or cty.NilVal.
	Given func(file string, v *config.Variable) (engine.Input, diag.List)
	// Keep stores a state whose objects could not be destroyed, and returns its path.
	Keep func(*state.State) (string, error)

	Verbose                bool
	Parallelism            engine.Parallelism
	Workspace, OriginalDir string

	idle idleProviders

	mu   sync.Mutex
	live []*ledger // those that have not been cleaned up
}

// File is a test file and, once it has run, its result.
type File struct {
	*config.TestFile
	Runs   []*Run
	Status Status

	root  *config.Tree // the module under test
	diags diag.Sink    // those that belong to no one run
}

// Run is a run block and, once it has run, its result.
type Run struct {
	*config.TestRun
	Config *config.Tree // the module that it plans

	Status      Status
	Diagnostics diag.List
	Failures    []string // the messages of the assertions that did not hold
	Started     time.Time
	Elapsed     time.Duration

	file     *File
	needs    []*Run
	required map[addr.Provider]bool // by its module, or by an earlier one that used its state
	done     chan struct{}
	halts    bool      // it ended in an error, or was skipped
	outputs  cty.Value // cty.NilVal until it has any
	ledger   *ledger
	shown    *Shown
}

// NewFile returns a file whose runs use the modules that configOf gives.
func NewFile(decoded *config.TestFile, configOf func(*config.TestRun) *config.Tree) *File {
	f := &File{TestFile: decoded}
	for _, block := range decoded.Runs {
		f.Runs = append(f.Runs, &Run{TestRun: block, Config: configOf(block), file: f, done: make(chan struct{})})
	}
	return f
}

// Run runs every file, and returns the suite's verdict. Once ctx ends no run starts, but clean-up still happens.
func (s *Suite) Run(ctx context.Context) Status {
	defer s.idle.close()
	s.Report.Begin(s.Files)
	status := Pass
	for _, f := range s.Files {
		if ctx.Err() != nil {
			break
		}
		s.runFile(ctx, f)
		status = max(status, f.Status)
	}
	if ctx.Err() != nil {
		status = Error
		for _, f := range s.Files {
			for _, r := range f.Runs {
				r.Status = max(r.Status, Skip)
			}
		}
	}
	s.Report.End(status, tallyOf(s.Files...))
	return status
}

// Tally counts runs by their verdict.
type Tally [Error + 1]int

func tallyOf(files ...*File) (tally Tally) {
	for _, f := range files {
		for _, r := range f.Runs {
			tally[r.Status]++
		}
	}
	return tally
}
