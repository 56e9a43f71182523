package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/state/store"
)

// Switch names the variable that, set to "off", keeps records from being written.
const Switch = "LOAM_HISTORY"

// patience bounds a request that no person has asked for.
const patience = 5 * time.Second

// Book is the history of one open state. It touches nothing until it is asked to, and serves one goroutine.
//
// Begin and Write work in the background, beside the run and its unlocking, and never fail: Wait says what went wrong.
type Book struct {
	host     host.Host
	cipher   store.Cipher
	place    string
	shelves  [2]backend.Shelf // the backend's, and the one on this machine for when that has no room
	localDir string           // as it is shown
	isRemote bool

	beginning, writing sync.WaitGroup
	hasBegun           bool
	logErr, undoErr    error
	isNews             atomic.Bool // this command is the first to keep something on this machine

	// These belong to whoever works on the log.
	signer Signer
	own    Record // this command's, once it is signed
	page   *page  // as it was last seen
	noRoom bool
	hungAt time.Time // when a request last ran out of patience
}

type page struct {
	log
	revision backend.Revision
}

// Open returns the history of a workspace.
func Open(workspace backend.Workspace, cipher store.Cipher, h host.Host, dataDir string) *Book {
	sum := sha256.Sum256([]byte(workspace.String()))
	dir := filepath.Join(dataDir, "history", fmt.Sprintf("%x", sum[:8]))
	return &Book{
		host: h, cipher: cipher, place: workspace.String(), localDir: dir, isRemote: workspace.IsRemote(),
		shelves: [2]backend.Shelf{workspace.Shelf(), local.NewShelf(h.Path(dir))},
	}
}

// IsOff reports whether records are switched off.
func (b *Book) IsOff() bool { return b.host.Getenv(Switch) == "off" }

// Signer is the record and the user for whom a process works. Each process that does so replaces the record.
type Signer struct{ ID, User string }

// SignAs precedes Begin where the apply is somebody else's.
func (b *Book) SignAs(signer Signer) { b.signer = signer }

// Begin precedes an apply, which ends the chance to undo. It reads the log ahead.
// Where there are changes to make, it also leaves a record that outlives a kill.
func (b *Book) Begin(command Command, hasChanges bool) {
	b.hasBegun = true
	b.DropUndo()
	if b.IsOff() {
		return
	}
	b.beginning.Go(func() {
		b.sign(command)
		if hasChanges {
			b.logErr = b.add(nil, b.own)
		} else {
			b.logErr = b.turnPage()
		}
	})
}

// DropUndo removes the copy for undo.
func (b *Book) DropUndo() { b.writing.Go(func() { b.undoErr = b.replaceUndo(nil) }) }

// Entry is what a command has to say of itself.
type Entry struct {
	Command    Command
	Outcome    Outcome
	Changes    []Change
	Elsewhere  string
	HiddenKeys []string
	Undo       *Undo    // nil unless the command can be taken back
	Inherited  []Record // from the state that this one was copied from
}

// Write records a command. Without a network, where only the lock keeps writers apart, it returns when it is done.
func (b *Book) Write(e Entry) {
	if e.Undo != nil {
		e.Undo.Version, e.Undo.Time, e.Undo.Command = formatVersion, time.Now().UTC().Truncate(time.Second), e.Command
	}
	if !b.hasBegun && e.Outcome != Failed { // if a failed edit has changed the state after all, the older copy no longer fits it
		b.writing.Go(func() { b.undoErr = b.replaceUndo(e.Undo) })
	}
	asked := time.Now()
	b.writing.Go(func() {
		if b.beginning.Wait(); b.IsOff() || b.hungAt.After(asked) { // nobody waits twice
			return
		}
		if !b.hasBegun {
			b.sign(e.Command)
		}
		b.own.Outcome, b.own.Changes, b.own.Elsewhere = e.Outcome, slices.Clone(e.Changes), e.Elsewhere
		b.logErr = b.add(e.HiddenKeys, append(e.Inherited, b.own.fitted())...)
	})
	if !b.isRemote {
		b.writing.Wait()
	}
}

// Wait returns, once all is written, only warnings.
func (b *Book) Wait() (warnings diag.List) {
	b.beginning.Wait()
	b.writing.Wait()
	if b.isNews.Load() {
		warnings = diag.Warnf("The history is kept on this machine",
			"There is no room for a history beside %s, so Loam keeps it in %s, where others do not see it. This is said only once.",
			b.place, b.localDir)
	}
	if b.logErr != nil {
		warnings = append(warnings, diag.Warnf("Failed to write the history",
			"The history of %s lacks what this command did: %s. Nothing else is affected. To keep no records, set %s=off.",
			b.place, b.logErr, Switch)...)
	}
	if b.undoErr != nil {
		warnings = append(warnings, diag.Warnf("Failed to update the copy for undo",
			`"loam state undo" will have nothing to take back, and an older copy of %s may be left: %s. Nothing else is affected.`,
			b.place, b.undoErr)...)
	}
	return warnings
}

func (b *Book) sign(command Command) {
	who := backend.NewLockInfo("", "")
	b.own = Record{
		ID: cmp.Or(b.signer.ID, who.ID), Time: who.Created.Truncate(time.Millisecond), User: cmp.Or(b.signer.User, who.Who),
		Command: command, Outcome: Unfinished,
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if commit, err := b.host.Command(ctx, "git", "rev-parse", "--verify", "--quiet", "HEAD").Output(); err == nil {
		b.own.Commit = strings.TrimSpace(string(commit))
	}
}

// add writes over the log as it was last seen. It goes round again if that has changed, or must be kept on this machine.
func (b *Book) add(hiddenKeys []string, records ...Record) (err error) {
	for range 4 {
		if err = b.turnPage(); err == nil {
			err = b.writePage(b.page.with(records), hiddenKeys)
		}
		if !errors.Is(err, backend.ErrNoShelf) && !errors.Is(err, backend.ErrChanged) {
			return err
		}
	}
	return errors.New("other runs keep writing it")
}

// turnPage reads the log, unless it is known.
func (b *Book) turnPage() error {
	if b.page != nil {
		return nil
	}
	var data []byte
	var revision backend.Revision
	err := b.request(func(ctx context.Context, shelf backend.Shelf) (err error) {
		data, revision, err = shelf.Get(ctx, backend.History)
		return err
	})
	if err == nil {
		b.page = &page{decodeLog(data, b.cipher), revision}
	}
	return err
}

func (b *Book) writePage(next log, hiddenKeys []string) error {
	over := b.page.revision
	b.page = nil
	data, err := next.encode(b.cipher, hiddenKeys)
	if err != nil {
		return err
	}
	return b.request(func(ctx context.Context, shelf backend.Shelf) error {
		revision, err := b.put(ctx, shelf, backend.History, data, over)
		if err == nil {
			b.page = &page{next, revision}
		}
		return err
	})
}

// request makes a call for the log, on the shelf that has room for it.
func (b *Book) request(call func(context.Context, backend.Shelf) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	shelf := b.shelves[0]
	if b.noRoom {
		shelf = b.shelves[1]
	}
	err := call(ctx, shelf)
	if errors.Is(err, backend.ErrNoShelf) {
		b.noRoom = true
	} else if err != nil && ctx.Err() != nil {
		b.hungAt = time.Now()
	}
	return err
}

// put notes the first use of the shelf on this machine.
func (b *Book) put(
	ctx context.Context, shelf backend.Shelf, item backend.Item, data []byte, over backend.Revision,
) (backend.Revision, error) {
	if shelf == b.shelves[1] {
		if _, err := os.Stat(b.host.Path(b.localDir)); err != nil {
			b.isNews.Store(true)
		}
	}
	return shelf.Put(ctx, item, data, over)
}

// Records returns those of both shelves, oldest first, and warns of those that it skips.
func (b *Book) Records(ctx context.Context) (records []Record, diags diag.List) {
	var skipped int
	var first error
	for _, shelf := range b.shelves {
		data, _, err := shelf.Get(ctx, backend.History)
		if err != nil && !errors.Is(err, backend.ErrNoShelf) {
			return nil, diag.Errorf("Failed to read the history", "Loam could not read the history of %s: %s.", b.place, err)
		}
		merges := len(records) > 0 && len(data) > 0
		for _, line := range decodeLog(data, b.cipher) {
			if line.problem != nil {
				skipped, first = skipped+1, cmp.Or(first, line.problem)
			} else {
				records = append(records, line.Record)
			}
		}
		if merges { // one log's own order is truer than its writers' clocks
			slices.SortStableFunc(records, func(a, b Record) int { return a.Time.Compare(b.Time) })
		}
	}
	if skipped > 0 {
		diags = diag.Warnf("Records were skipped", "%d of the records cannot be read. Of the first: %s.", skipped, first)
	}
	return records, diags
}

// Erase removes what is on this machine, for a workspace that has been deleted.
func (b *Book) Erase() error { return robustio.RemoveAll(b.host.Path(b.localDir)) }
