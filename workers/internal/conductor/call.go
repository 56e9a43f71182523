package conductor

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"loam/internal/diag"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// answer is how a unit has ended.
type answer struct {
	wire.Result
	item wire.Item[wire.Result] // empty where it has no result
	unit wire.UnitID
}

// call has a root's next unit done, or finds that it has been. Show gets its log as it comes.
func (c *conductor) call(root string, request wire.Request, show func(wire.Message)) answer {
	r := &relay{show: show}
	c.mu.Lock()
	c.counts[root]++
	a := answer{unit: wire.UnitID{Run: c.run, Root: root, Number: c.counts[root]}}
	c.calls[a.unit] = r
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.calls, a.unit)
	}()

	request.Queue = cmp.Or(request.Queue, flow.DefaultQueue)
	verdict, err := c.verdictOf(a.unit, request)
	if a.item = verdict.Result; err == nil && a.item != "" {
		a.Result, err = a.item.Read(c.life, c.Depot)
	}
	if err != nil {
		c.giveUp(err)
		a.Result, a.item = wire.Result{}, ""
	}
	if r.end(a.Try, a.Log); verdict.Failure != "" {
		a.Diagnostics = diag.Errorf("A unit has failed", "The task %q has no result, because %s. "+
			"Every result that a worker had received is in the root's journal. Run the command again.", request.Task(), verdict.Failure)
	}
	return a
}

// orInterrupted returns the unit's diagnostics, among them an error if it has no result.
func (a answer) orInterrupted() diag.List {
	if a.item == "" && a.Diagnostics == nil {
		return diag.Errorf("Operation cancelled", "The run was interrupted before this root's turn.")
	}
	return a.Diagnostics
}

func (c *conductor) verdictOf(unit wire.UnitID, request wire.Request) (verdict wire.Verdict, err error) {
	if err = c.life.Err(); err == nil {
		err = unit.Request().Create(c.life, c.Depot, request)
	}
	if errors.Is(err, fs.ErrExist) {
		if isSame, err := c.wasAsked(unit, request); err != nil {
			return verdict, err
		} else if !isSame {
			c.stop()
			return wire.Verdict{Failure: "the run's conductor was lost, and the next one has found the roots in another order"}, nil
		}
		if verdict, err = unit.Verdict().Read(c.life, c.Depot); !errors.Is(err, fs.ErrNotExist) {
			return verdict, err
		}
	} else if err != nil {
		return verdict, err
	}
	queue := flow.UnitQueue(c.settings.Repository, request.Queue)
	defer time.AfterFunc(3*time.Second, func() { c.checkQueue(queue, request.Queue) }).Stop()
	ticket := flow.UnitTicket{Unit: unit, Queue: queue, Patience: c.settings.Patience}
	call := flow.Call{Link: c.Link, UnitTicket: ticket, Repository: c.settings.Repository, Task: request.Task()}
	if verdict, err = call.Await(c.life, c.cancelled); err == nil {
		err = unit.Verdict().Create(c.life, c.Depot, verdict)
	}
	if errors.Is(err, fs.ErrExist) {
		return unit.Verdict().Read(c.life, c.Depot)
	}
	return verdict, err
}

// wasAsked reports whether an earlier conductor has sent the same request. Only what depends on the moment may differ.
func (c *conductor) wasAsked(unit wire.UnitID, request wire.Request) (bool, error) {
	earlier, err := unit.Request().Read(c.life, c.Depot)
	then, thenErr := gistOf(earlier)
	now, nowErr := gistOf(request)
	return bytes.Equal(then, now), cmp.Or(err, thenErr, nowErr)
}

func gistOf(request wire.Request) ([]byte, error) {
	if request.Behind != nil {
		request.Behind = &wire.Heard{}
	}
	if request.Seal != nil {
		request.Seal = &wire.Seal{Refused: request.Seal.Refused}
	}
	if request.Plan != nil {
		asked := *request.Plan
		asked.Heard = wire.Heard{Outlooks: map[string]wire.Awaited{}}
		for root, told := range request.Plan.Heard.Outlooks {
			asked.Heard.Outlooks[fmt.Sprint(root, " ", told.Outlook != nil, told.Diagnostics != nil)] = wire.Awaited{}
		}
		request.Plan = &asked
	}
	return wire.Encode(request)
}

// checkQueue says once why a run stands still.
func (c *conductor) checkQueue(queue, name string) {
	c.mu.Lock()
	isChecked := c.checked[name]
	c.checked[name] = true
	c.mu.Unlock()
	if !isChecked && !c.IsServed(c.life, queue) {
		notice := fmt.Sprintf("No worker serves the queue %q of %s. The run waits for one.", name, c.settings.Repository)
		c.whole.Say(wire.Message{Notice: notice})
	}
}
