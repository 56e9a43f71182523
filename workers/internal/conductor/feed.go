package conductor

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/project"
	"loam/workers/internal/depot"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// feed writes what the run shows. Once its context has ended it writes nothing, since what follows from that is no news of the run.
type feed struct {
	ctx   context.Context
	depot *depot.Depot
	run   wire.RunID
	fail  func(error)
	try   int

	writing sync.Mutex // held for a write, and guards next
	next    int

	mu      sync.Mutex
	pending []wire.Message
}

// openFeed goes on behind the pages of earlier conductors.
func openFeed(ctx context.Context, d *depot.Depot, run wire.RunID, fail func(error)) (*feed, error) {
	pages, err := d.List(ctx, run.Feed())
	f := &feed{ctx: ctx, depot: d, run: run, fail: fail, try: int(time.Now().UnixNano()), next: len(pages)}
	go func() {
		for flow.Pause(ctx, 200*time.Millisecond) {
			f.flush()
		}
	}()
	return f, err
}

func (f *feed) send(m wire.Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() == nil {
		f.pending = append(f.pending, m)
	}
}

func (f *feed) close(last wire.Message) {
	f.send(last)
	f.flush()
}

func (f *feed) flush() {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.mu.Lock()
	page := wire.Page{Try: f.try, Messages: f.pending}
	f.pending = nil
	f.mu.Unlock()
	for page.Messages != nil && f.ctx.Err() == nil {
		err := f.run.Page(f.next).Create(f.ctx, f.depot, page)
		if f.next++; err == nil {
			return
		} else if !errors.Is(err, fs.ErrExist) { // a conductor that was thought dead may write too
			f.fail(err)
		}
	}
}

// screen is the estate.Screen of a run.
type screen struct{ *conductor }

func (s screen) Root(name, dir string, mask *addr.Mask, sources func() project.Sources) project.Console {
	s.whole.Mask.Adopt(mask)
	return &wire.Console{Root: name, Dir: dir, Mask: mask, Estate: s.whole.Mask, Sources: sources, Send: s.feed.send, Answerer: s.ask}
}

func (s screen) Plan(roots []plan.Root) {
	shown := make([]wire.Shown, len(roots))
	for i, r := range roots {
		shown[i] = wire.ShownOf(r)
	}
	s.whole.Say(wire.Message{Plans: &shown})
}

// longestWait ends a run that nobody answers.
const longestWait = 7 * 24 * time.Hour

// ask waits for whichever client answers first. The estate asks one question at a time, and holds no lock meanwhile.
func (c *conductor) ask(ctx context.Context, from *wire.Console, question project.Question) (string, error) {
	c.asked++
	numbered := wire.Question{Question: question, Number: c.asked}
	from.Say(wire.Message{Question: &numbered})
	for asked := time.Now(); time.Since(asked) < longestWait; {
		answer, err := c.run.Answer(numbered).Read(c.life, c.Depot)
		if err == nil {
			return answer.Text, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			c.giveUp(err)
		}
		if c.cancelled.Err() != nil || !flow.Pause(ctx, min(100*time.Millisecond+time.Since(asked)/50, 2*time.Second)) {
			return "", errors.New("interrupted")
		}
	}
	return "", errors.New("nobody has answered in a week")
}
