package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"loam/internal/test/testprovider/cloud"
)

// runWithKill starts a command, holds it at one of the calls that -all has made, and kills the worker there.
// Only one call is under way at a time, so no create is left in doubt, and the result must be that of an unbroken run.
// It returns the place of that call among the command's, or -1 if the command has ended first.
func (w *withWorkers) runWithKill(args []string, work []cloud.Call) (client *process, cutOff int) {
	call, earlier := work[w.random.IntN(len(work))], len(w.calls())
	mode := []string{"", "after"}[w.random.IntN(2)]
	release := w.hold(call.Op+"."+call.Name, mode)
	defer func() { release() }()
	before, _ := w.cloud.Get(call.ID) // a create has none
	client = w.start("loam-worker", slices.Insert(args, 1, "-parallelism=1", timeoutFlag())...)
	at := -1
	reaches := func(from int, op, name string) bool {
		return w.await(client, func() bool {
			index := slices.IndexFunc(w.calls()[from:], func(c cloud.Call) bool { return c.Op == op && (name == "" || c.Name == name) })
			at = from + index
			return index >= 0
		})
	}
	if !reaches(earlier, call.Op, call.Name) {
		return client, -1
	}
	kind := map[string]string{"": "before ", "after": "after "}[mode] + "the cloud's " + call.Op
	if call.Op == "create" { // let it end, and hold the next unit; within a unit, the next call would follow its intent
		created := release
		kind, release = "in the unit after a create", w.hold("configure", "")
		if created(); !reaches(at, "configure", "") {
			return client, -1
		}
	} else if mode == "after" {
		w.await(client, func() bool {
			now, err := w.cloud.Get(w.calls()[at].ID)
			return err != nil || call.Op == "update" && now.Revision > before.Revision
		})
	}
	w.replace(slices.IndexFunc(w.workers, hasProvider), syscall.SIGKILL)
	w.kills++
	creates := func(c cloud.Call) bool { return c.Op == "create" && c.Event == cloud.Done }
	made := len(slices.DeleteFunc(w.calls()[earlier:], func(c cloud.Call) bool { return !creates(c) }))
	isBetween := made > 0 && made < len(slices.DeleteFunc(slices.Clone(work), func(c cloud.Call) bool { return !creates(c) }))
	w.counts.Add(map[string]bool{"kills": true, "kills " + kind: true, "kills between creates": isBetween})
	return client, at - earlier
}

var errorSummary = regexp.MustCompile(`(?m)(?:^|"@message":"(?:\[\w+\] )?)Error: ([^"\n]+)`)

// runWithDoubt kills the worker before the cloud has taken a create, and then does as the message says.
func (w *withWorkers) runWithDoubt(args []string, work []cloud.Call) (client *process, cutOff int) {
	held, earlier := cloud.Call{Op: "create", Event: cloud.Begin, Name: work[w.random.IntN(len(work))].Name}, len(w.calls())
	release := w.hold("create."+held.Name, "")
	first := w.start("loam-worker", slices.Insert(slices.Clone(args), 1, "-parallelism=1", timeoutFlag())...)
	if !w.await(first, func() bool { return slices.Contains(w.calls()[earlier:], held) }) {
		w.Fatalf("%s is not created:\n%s", held.Name, first.printed())
	}
	w.replace(slices.IndexFunc(w.workers, hasProvider), syscall.SIGKILL)
	release()
	w.await(first, first.hasEnded)
	var summaries []string
	for _, found := range errorSummary.FindAllStringSubmatch(first.printed(), -1) {
		summaries = append(summaries, found[1])
	}
	if !slices.Equal(summaries, []string{inDoubt, "The apply failed"}) {
		w.Fatalf("after a kill at %s, the errors are %q:\n%s", held.Name, summaries, first.printed())
	}
	w.counts.Add(map[string]bool{"kills": true, "kills that leave a doubt": true})
	return w.start("loam-worker", slices.Insert(args, 1, "-accept-duplicates")...), slices.Index(w.calls()[earlier:], held)
}

// hasProvider reports whether a worker is at work on a root.
func hasProvider(worker *process) bool {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", worker.Process.Pid)) // the pattern is sound
	return slices.ContainsFunc(lists, func(list string) bool {
		children, _ := os.ReadFile(list) // a thread that has ended has none
		return len(children) > 0
	})
}

func (c *crew) hold(calls, mode string) (release func()) {
	path := filepath.Join(string(c.cloud), "hold."+calls)
	c.write(path+".new", mode)
	c.check(os.Rename(path+".new", path))
	return func() { c.check(os.Remove(path)) }
}

// mended returns a command's calls, in which the one that was cut off has begun when it was repeated, or else has ended at once.
func mended(calls []cloud.Call, cutOff int) []cloud.Call {
	ended := calls[cutOff]
	if ended.Event = cloud.Done; slices.Contains(calls[cutOff+1:], calls[cutOff]) {
		return slices.Delete(calls, cutOff, cutOff+1)
	}
	return slices.Insert(calls, cutOff+1, ended)
}
