package program

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"loam/internal/test/testprovider/sim"
)

// Edit is one new line of a file, or else an event outside. Any of a program's edits can be made without the others.
type Edit struct {
	File string
	Line int // from 1
	Text string
	sim.Event
}

// Edited returns the files with the edits made, and the events among the edits.
func Edited(files map[string]string, edits []Edit) (edited map[string]string, events []sim.Event) {
	edited = maps.Clone(files)
	for _, e := range edits {
		if e.File == "" {
			events = append(events, e.Event)
			continue
		}
		lines := strings.Split(edited[e.File], "\n")
		lines[e.Line-1] = e.Text
		edited[e.File] = strings.Join(lines, "\n")
	}
	return edited, events
}

// WithEdits returns the first configuration of a seed, and up to three edits of values in it.
func WithEdits(seed uint64) (files map[string]string, edits []Edit) {
	p := newProgram(seed)
	files = p.write()
	for wanted, tries := 1+p.IntN(3), 0; len(edits) < wanted && tries < 300; tries++ {
		at, ok := p.anyPlace(p.root, pick(p.dice, resource, resource, resource, data, call, variable, variable, local, local, output))
		if !ok {
			continue
		}
		if mishaps := map[kind][]sim.Mishap{resource: {sim.Drift, sim.Drift, sim.Vanish}, data: {sim.Republish}}[at.kind]; p.chance(3) {
			if mishaps != nil && !slices.ContainsFunc(edits, func(e Edit) bool { return e.Name == at.name }) {
				edits = append(edits, Edit{Event: sim.Event{Mishap: pick(p.dice, mishaps...), Name: at.name, Step: 2}})
			}
			continue
		}
		aspect := pick(p.dice, at.aspects...)
		at.rolls[aspect]++
		edit, ok := soleEdit(files, p.write())
		at.rolls[aspect]--
		p.write()
		if ok && !slices.ContainsFunc(edits, func(e Edit) bool { return e.File == edit.File && e.Line == edit.Line }) {
			edits = append(edits, edit)
		}
	}
	return files, edits
}

var (
	assignment = regexp.MustCompile(`^\s*(\w+)\s+= `)
	noValue    = regexp.MustCompile(`^(type|providers?|depends_on|ignore_changes|replace_\w+|condition|error_message|region|events)$`)
)

// soleEdit reports whether the files differ in one line only, which gives the same argument another value.
func soleEdit(before, after map[string]string) (Edit, bool) {
	var found []Edit
	for name := range before {
		old, edited := strings.Split(before[name], "\n"), strings.Split(after[name], "\n")
		if len(old) != len(edited) {
			return Edit{}, false
		}
		for i := range old {
			if old[i] == edited[i] {
				continue
			}
			was, is := assignment.FindStringSubmatch(old[i]), assignment.FindStringSubmatch(edited[i])
			if was == nil || is == nil || was[1] != is[1] || noValue.MatchString(is[1]) {
				return Edit{}, false
			}
			found = append(found, Edit{File: name, Line: i + 1, Text: edited[i]})
		}
	}
	if len(found) != 1 || len(before) != len(after) {
		return Edit{}, false
	}
	return found[0], true
}
