package generated

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"loam/internal/test/generated/program"
	"loam/internal/test/testprovider/sim"
)

const planFile, peerPlanFile = "saved.plan", "peer.json"

// step is one step under way. Both tools start it from the state that Loam wrote.
type step struct {
	program.Step
	number     int
	dialect    program.Peer
	events     []sim.Event // of this step and the earlier ones
	service    sim.Service
	loam, peer *tool
	counts     *tally

	began             time.Time
	beforeBytes       []byte
	before            node   // the state
	got, want         result // of the last command
	gotPlan, wantPlan node
	gotState          node
	wantState         node
	found             []difference // those that are not deliberate
	diverged          bool         // the tools set out to do different things, so the rest of the step is not compared
}

func (s *step) world() *sim.World {
	return &sim.World{Step: s.number, Events: s.events, Service: s.service}
}

var moduleLine = regexp.MustCompile(`(?m)^(module |\s+source += "\./).*`)

// moduleCalls changes whenever the references need their modules installed again.
func moduleCalls(files map[string]string) string {
	calls := map[string][]string{}
	for name, content := range files {
		if lines := moduleLine.FindAllString(content, -1); lines != nil {
			calls[name] = lines
		}
	}
	return fmt.Sprint(calls)
}

// run returns the differences, not deliberate, of the first step that has any.
func run(t *testing.T, script program.Script, counts *tally) []difference {
	home := t.TempDir()
	defer os.RemoveAll(home) // shrinking makes hundreds in one test
	sealing := newSealing(t, home, script.Encryption)
	loam := &tool{t: t, program: *binary, dir: filepath.Join(home, "loam"), sealing: sealing}
	peer := &tool{t: t, program: string(script.Peer), dir: filepath.Join(home, "peer"), sealing: sealing}
	var events []sim.Event
	installed := moduleCalls(nil)
	for index, written := range script.Steps {
		for _, e := range written.Events {
			e.Step = index + 1
			events = append(events, e)
		}
		s := &step{Step: written, number: index + 1, dialect: script.Peer, events: events, loam: loam, peer: peer, counts: counts}
		loam.lay(s.Files)
		peer.lay(program.Longhand(s.Files))
		if calls := moduleCalls(s.Files); calls != installed && !peer.run(s, []string{"get"}).failed() {
			installed = calls
		}
		peer.store(loam.stored())
		if s.perform(); len(s.found) > 0 {
			return s.found
		}
	}
	return nil
}

func (s *step) perform() {
	s.counts.add(stepsRun)
	if s.loam.sealing.cipher != nil {
		s.counts.add(stepsEncrypted)
	}
	s.countShorthands()
	s.began, s.beforeBytes = time.Now(), s.loam.state()
	s.before = stateOf(s.loam.t, s.beforeBytes)
	command := s.Command
	if command[0] == "plan" {
		if s.plan(); s.got.failed() {
			return
		}
		command = []string{"apply", planFile}
		if *useExpect && s.turn(7) == 0 { // a fresh plan is the saved one, so this does the same
			command = slices.Concat([]string{"apply", "-expect=" + planFile}, s.Command[1:])
		}
	}
	s.both(command)
	s.gotState, s.wantState = stateOf(s.loam.t, s.loam.state()), stateOf(s.loam.t, s.peer.state())
	s.checkKeptCalls()
	s.compareOutcome(command)
	s.compare("calls", callsOf(s.got.calls), callsOf(s.want.calls))
	s.compare("state", s.gotState, s.wantState)
	if !s.got.failed() && !s.want.failed() {
		s.counts.add(bothSucceed)
	}
	s.checkViews([]string{"show"}, []string{"output"})
	s.checkHistory(command)
	s.checkUndo(command)
	s.checkTransfer()
	s.checkInWorkspace()
}

func (s *step) plan() {
	check(s.loam.t, os.RemoveAll(filepath.Join(s.loam.dir, planFile))) // a plan that fails early saves none
	s.both(append(slices.Clone(s.Command), "-out="+planFile, "-detailed-exitcode"))
	show := []string{"show", "-json", planFile}
	if !s.got.failed() {
		s.gotPlan = planOf(s.loam.t, s.loam.run(s, show))
	}
	if !s.want.failed() {
		shown := s.peer.run(s, show)
		s.loam.write(peerPlanFile, []byte(shown.stdout))
		s.wantPlan = planOf(s.loam.t, shown)
	}
	if s.gotPlan != nil && s.wantPlan != nil {
		s.counts.add(plansCompared)
		s.checkKeptActions()
		s.compare("plan", s.gotPlan, s.wantPlan)
	}
	s.compareOutcome(s.Command)
	if s.checkForms(); s.gotPlan != nil {
		s.checkCaches()
		s.checkExpect()
		s.checkDenials()
		s.checkProtected()
		s.checkPortable()
		s.checkPatterns()
		s.checkRenames()
		s.checkWideReads()
		s.checkOCI()
		s.checkDrift()
	}
}

// both runs a command in each tool. Every third step asks for the stream of JSON.
func (s *step) both(command []string) {
	if s.number%3 == 0 && (command[0] == "plan" || command[0] == "apply") {
		command = slices.Insert(slices.Clone(command), 1, "-json")
	}
	ours := command
	if command[0] == "apply" && s.turn(3) == 0 && !expects(command) && slices.Contains(command, planFile) { // caps change only the order
		ours = slices.Insert(slices.Clone(command), 1, "-parallelism=*sim_item=1", "-parallelism=module=2")
	}
	s.got = s.loam.run(s, ours)
	if s.checkPrinted(command, s.got); !s.diverged {
		s.want = s.peer.run(s, peerCommand(command))
	}
}

func expects(command []string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return strings.HasPrefix(word, "-expect=") })
}

func (s *step) compareOutcome(command []string) {
	s.compare(command[0]+" exit code", s.got.code, s.want.code)
	if s.got.failed() && s.want.failed() && !s.diverged { // the reference may have stopped sooner, for a reason of its own
		s.diverged = explain(difference{s, []string{command[0] + " exit code"}, s.got.code, s.want.code}) != nil
	}
	if !s.got.failed() && !s.want.failed() && !expects(command) { // that has the warnings of a plan too
		s.compare(command[0]+" warnings", setOf(s.got.summaries("Warning")), setOf(s.want.summaries("Warning")))
	}
	s.diverged = s.diverged || s.got.failed() != s.want.failed()
}

func (s *step) compare(area string, got, want node) {
	if s.diverged {
		return
	}
	var unexplained []difference
	for _, d := range differences(s, []string{area}, got, want) {
		if reason := explain(d); reason == nil {
			unexplained = append(unexplained, d)
		} else {
			s.counts.add("deliberate: " + reason.documented)
			s.diverged = s.diverged || reason.diverges
			if *explained != "" && strings.Contains(reason.documented, *explained) {
				fmt.Printf("%s: %s: %s: %s %v\n", s.loam.t.Name(), reason.documented, s.dialect, d, s.want.summaries("Error"))
			}
		}
	}
	if s.diverged {
		s.counts.add(stepsCutShort)
	} else {
		s.found = append(s.found, unexplained...)
	}
}

func (s *step) has(option string) bool {
	return slices.ContainsFunc(s.Command, func(word string) bool { return strings.HasPrefix(word, option) })
}

// errors quotes what the step's last command said, where it failed.
func (s *step) errors() (quoted string) {
	for name, r := range map[string]result{"loam": s.got, string(s.dialect): s.want} {
		isNoError := func(line string) bool { return !strings.Contains(line, `"@level":"error"`) }
		for _, line := range slices.DeleteFunc(strings.Split(r.stdout, "\n"), isNoError) {
			r.stderr += line + "\n"
		}
		if r.failed() {
			quoted += fmt.Sprintf("%s says: %.900s\n", name, strings.Join(strings.Fields(r.stderr), " "))
		}
	}
	return quoted
}
