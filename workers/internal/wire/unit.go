package wire

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/estate"
	"loam/internal/project"
	"loam/internal/state/backend"
)

// UnitID names a unit. A conductor that starts afresh gives each unit the same one again.
type UnitID struct {
	Run    RunID
	Root   string // or for a survey, "@" and its queue
	Number int    // counts that root's units
}

// Key is the unit's name within its run, as a file may be called.
func (u UnitID) Key() string { return fmt.Sprintf("%.10x-%d", sha256.Sum256([]byte(u.Root)), u.Number) }

func (u UnitID) folder() string { return u.Run.Work() + "/units/" + u.Key() }

// Request names what the unit is to do.
func (u UnitID) Request() Item[Request] { return Item[Request](u.folder() + "/request") }

// Result names what one try has made of it.
func (u UnitID) Result(try int) Item[Result] {
	return Item[Result](fmt.Sprintf("%s/result-%d", u.folder(), try))
}

// Verdict names how it has ended. That outlasts Temporal's memory of it.
func (u UnitID) Verdict() Item[Verdict] { return Item[Verdict](u.folder() + "/verdict") }

// Trail is the folder of a step's Footprints.
func (u UnitID) Trail() string { return u.folder() + "/trail" }

// Verdict names the result that counts, or says why there is none. It is empty for a unit that was cancelled before it began.
type Verdict struct {
	Result  Item[Result]
	Failure string
}

// Footprint is a claim of a step by a try, or some of that try's marks.
type Footprint struct {
	Try   int
	Marks []engine.Mark
}

// Glimpse is a part of the log of a try that is still at work.
type Glimpse struct {
	Unit      UnitID
	Try, From int
	Messages  []Message
}

// Request is a root's memory, and exactly one task.
type Request struct {
	Queue   string
	Rounds  []Round
	Carried []Item[Result] // those that have files
	Hidden  []string       // the root's secret keys, in the order of their stand-ins

	Survey *Survey
	Behind *Heard
	Plan   *Plan
	Rejoin *estate.SavedPart
	Judge  *project.Gates
	Expect *Expect
	Seal   *Seal
	Check  *Check
	Accept *Accept
	Step   *project.LoneStep
}

// Task names the request's, for people.
func (r Request) Task() string {
	for name, isSet := range map[string]bool{
		"survey": r.Survey != nil, "look": r.Behind != nil, "plan": r.Plan != nil, "open": r.Rejoin != nil, "judge": r.Judge != nil,
		"expect": r.Expect != nil, "save": r.Seal != nil, "check": r.Check != nil, "accept": r.Accept != nil, "apply": r.Step != nil,
	} {
		if isSet {
			return name
		}
	}
	return ""
}

// Round is a project.Round, by the results that hold its parts.
type Round struct{ Draft, Progress Item[Result] }

// Survey asks for that of the queue's roots, which a conductor has found under these names.
type Survey struct{ Roots []string }

// Heard is what a unit is told of the other roots. It names in its result what else it had to know.
type Heard struct {
	Places   map[backend.Place]Neighbour
	Outlooks map[string]Awaited
}

// Neighbour is the result of project.Estate.RootAt.
type Neighbour struct {
	Name      string
	IsPlanned bool
}

// Awaited is the result of project.Estate.Await.
type Awaited struct {
	Outlook     *engine.Outlook
	Diagnostics diag.List
}

// Plan is the part of an engine.PlanRequest that an estate sets.
type Plan struct {
	Options    plan.Options
	Unreviewed bool
	After      engine.After
	Heard      Heard
}

// Expect holds the arguments of project.Member.Expect.
type Expect struct {
	Path     string
	Part     []byte
	Approves bool
}

// Seal holds what a saved plan has beyond a draft.
type Seal struct {
	Refused     string
	Diagnostics json.RawMessage
	Environment []byte
}

// Check is Lock, if the root writes, and CheckFresh.
type Check struct{ InRun []string }

// Accept is Lock and AcceptDoubts.
type Accept struct {
	Duplicates project.Duplicates
	Asked      project.Question // by an earlier unit
	Answer     string
}

// Result has the parts that its task gives.
type Result struct {
	Try         int
	Log         []Message
	Diagnostics diag.List
	Hidden      []string
	Files       []File

	Surveys []project.Survey
	Changed []string // the roots that differ from the revision

	Places []backend.Place // those that it took for no root's
	Needs  []Need          // the plans that it could not do without

	IsBehind bool
	Moved    map[string][]string // by root, the outputs that differ from those last read

	Draft     *project.Draft
	Outlook   *engine.Outlook
	Refused   string
	Sealed    []byte
	HasDoubts bool
	Question  *project.Question
	Progress  *project.Progress
}

// Need holds the arguments of project.Estate.Await.
type Need struct {
	Root   string
	Reader hcl.Range
}

// File is one that a unit has written, and that the root's later ones may need.
type File struct {
	Path    string // below the checkout's top
	Mode    fs.FileMode
	Content []byte
}
