// Package unit carries out one call of one root, on a worker, from plain data to plain data.
package unit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"loam/internal/addr"
	"loam/internal/cli"
	"loam/internal/diag"
	"loam/internal/estate/layout"
	"loam/internal/graph"
	"loam/internal/project"
	"loam/workers/internal/checkout"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// Worker performs the units of one repository and one queue.
type Worker struct {
	flow.Link
	Copies   checkout.Copies
	Queue    string
	Policies []string  // the programs that -policy may name, besides the repository's own
	Log      io.Writer // of TF_LOG
	Tell     func(format string, args ...any)

	estates estates
}

// unit is one try of one.
type unit struct {
	*Worker
	flow.Pulse
	wire.Request
	id     wire.UnitID
	estate *estate
	root   *layout.Root

	console *wire.Console
	log     hclog.Logger
	project *project.Project
	memory  project.Memory
	trail   *trail
	files   listing // as the task found them

	mu     sync.Mutex // guards the result's Log, and what a plan asks
	result wire.Result
}

// Perform is the activity of a unit. What is wrong with a root is in its result: an error only says that no result could be stored.
func (w *Worker) Perform(ctx context.Context, ticket flow.UnitTicket) (wire.Item[wire.Result], error) {
	id := ticket.Unit
	if !id.Run.IsValid() {
		return "", flow.ForTemporal(fs.ErrNotExist)
	}
	u := &unit{Worker: w, Pulse: w.Beat(ctx, id.Run), id: id}
	defer u.Stop()
	ctx = context.WithoutCancel(ctx)
	var err error
	if u.Request, err = id.Request().Read(ctx, w.Depot); err != nil {
		return "", flow.ForTemporal(err)
	}
	u.console = &wire.Console{Mask: &addr.Mask{}, Sources: u.sources, Send: u.record}
	u.console.Mask.Hide(u.Hidden...)
	w.Tell("%s %q: %s, try %d", id.Run, id.Root, u.Task(), u.Try)

	stopShowing := u.showLive(ctx)
	diags, err := u.run(ctx)
	if stopShowing(); u.Superseded.Err() != nil { // no conductor will read its result
		for _, d := range u.console.Quoted(diag.Errors(diags)) {
			w.Tell("%s %q: try %d no longer counts, and has ended with: %s: %s", id.Run, id.Root, u.Try, d.Summary, d.Detail)
		}
		return "", errors.New("another try has taken over")
	} else if err != nil {
		return "", flow.ForTemporal(err)
	}
	u.result.Try, u.result.Diagnostics, u.result.Hidden = u.Try, u.console.Quoted(diags), u.console.Mask.Hidden()
	return id.Result(u.Try), id.Result(u.Try).Create(ctx, w.Depot, u.result)
}

func (u *unit) sources() project.Sources {
	if u.project == nil {
		return project.Sources{}
	}
	return u.project.Sources()
}

// run sets the root up, does the task, and closes all that it has opened, also after a panic.
func (u *unit) run(ctx context.Context) (diags diag.List, err error) {
	u.log = hclog.NewNullLogger()
	defer func() {
		if problem := recover(); problem != nil {
			u.log.Error("panic", "stack", string(graph.StackOf(problem)))
			diags = diag.Errorf("Internal error", "%v\n\nThis is a fault in Loam. Every result that it had received is recorded. "+
				"Please report it, with the log of a worker under TF_LOG=error.", problem)
		}
		if u.project != nil {
			closing := u.project.Close()
			diags = slices.Concat(u.project.Warnings(), diags, closing)
		}
	}()
	var release func()
	if u.estate, release, err = u.estates.use(ctx, u.Worker, u.id.Run); err != nil {
		return nil, err
	}
	defer release()
	if diags = u.estate.problems; diags != nil {
		return diags, nil
	}
	if u.Survey != nil {
		return u.survey(u.interruptible()), nil
	}
	if u.root, diags = u.rootNamed(u.id.Root); diags != nil {
		return diags, nil
	}
	if err := u.recollect(ctx); err != nil {
		return nil, err
	}
	u.open()
	u.trail = &trail{depot: u.Depot, folder: u.id.Trail(), try: u.Try}
	diags = u.perform(u.interruptible())
	return append(diags, u.collectFiles()...), u.trail.err // that is no fault of the root's, so the next try goes on
}

// interruptible returns the task's context. A step that is superseded goes on, since it holds the lock and an interrupt can spoil
// its objects: the next try waits for that lock, and then finds the work done.
func (u *unit) interruptible() context.Context {
	if u.Step != nil {
		return u.Cancelled
	}
	ctx, cancel := context.WithCancel(u.Cancelled)
	context.AfterFunc(u.Superseded, cancel)
	return ctx
}

// rootNamed goes by this worker's own reading of loam.hcl, whatever a conductor says.
func (u *unit) rootNamed(name string) (*layout.Root, diag.List) {
	root := u.estate.layout.Root(name)
	if root == nil || cmp.Or(root.Queue, flow.DefaultQueue) != u.Worker.Queue {
		return nil, diag.Errorf("A worker refuses the root",
			"At this commit, a worker of the queue %q finds no root %q for that queue. Make loam.hcl the same on every machine.",
			u.Worker.Queue, name)
	}
	if wanted := u.estate.Encryption; wanted != nil && !slices.Equal(wanted, wire.EncryptionOf(u.estate.here)) {
		return nil, diag.Errorf("TF_ENCRYPTION differs on a worker", "The client has it set, and a worker of the queue %q has another "+
			"or none, so states and plans would not be encrypted as asked. It does not travel. Set it on the workers; and if that is "+
			"meant to differ, unset it on the client.", u.Worker.Queue)
	}
	return root, nil
}

// recollect reads the root's rounds, and puts back the files of its earlier units.
func (u *unit) recollect(ctx context.Context) (err error) {
	results := map[wire.Item[wire.Result]]wire.Result{"": {}}
	read := func(item wire.Item[wire.Result]) wire.Result {
		if _, isRead := results[item]; !isRead && err == nil {
			results[item], err = item.Read(ctx, u.Depot)
		}
		return results[item]
	}
	for _, round := range u.Rounds {
		u.memory = append(u.memory, project.Round{Draft: read(round.Draft).Draft, Progress: read(round.Progress).Progress})
	}
	files := map[string]wire.File{}
	for _, item := range u.Carried {
		for _, file := range read(item).Files {
			files[file.Path] = file
		}
	}
	for _, file := range files {
		err = errors.Join(err, restore(u.estate.top, file))
	}
	return err
}

func (u *unit) open() {
	options := u.root.Options
	options.Console, options.Mask = u.console, u.console.Mask
	options.Log, options.ProviderLog = cli.Loggers(options.Host, u.Log, options.Mask)
	options.Log, options.ProviderLog = options.Log.With("root", u.id.Root), options.ProviderLog.With("root", u.id.Root)
	if u.Try > 1 { // an earlier try may hold the lock until it lapses, or be at work still
		options.LockTimeout = untilCancelled
		u.console.Line("A worker was lost at the task \"" + u.Task() + "\". Another takes over.")
	}
	u.log, u.project = options.Log, project.Open(options)
}
