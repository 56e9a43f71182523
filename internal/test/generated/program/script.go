package program

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"loam/internal/test/testprovider/sim"
)

// Peer is the reference tool whose dialect a script is in.
type Peer string

const (
	Terraform Peer = "terraform"
	OpenTofu  Peer = "tofu"
)

// Encryption says which external programs cover the states and plans of both tools, if any. Only OpenTofu has them.
type Encryption string

const (
	ExternalKeys   Encryption = "keys"
	ExternalMethod Encryption = "method"
)

// Script is what both tools are put through.
type Script struct {
	Peer       Peer
	Encryption Encryption
	Steps      []Step
}

// Step is a whole configuration, what happens outside, and a command. A plan is saved, and then applied.
type Step struct {
	Files   map[string]string
	Events  []sim.Event
	Command []string
}

// String gives the script as a text archive. A step has the files of its number, or else those of the step before:
//
//	peer terraform
//	1 plan
//	2 outside vanish r3
//	2 plan -refresh-only
//	-- 1/main.tf --
func (s Script) String() string {
	archive := &txtar.Archive{Comment: fmt.Appendln(nil, "peer", s.Peer)}
	if s.Encryption != "" {
		archive.Comment = fmt.Appendln(archive.Comment, "encryption", s.Encryption)
	}
	for index, step := range s.Steps {
		for _, e := range step.Events {
			archive.Comment = fmt.Appendln(archive.Comment, index+1, "outside", e.Mishap, e.Name)
		}
		archive.Comment = fmt.Appendln(archive.Comment, index+1, strings.Join(step.Command, " "))
		if index > 0 && maps.Equal(step.Files, s.Steps[index-1].Files) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(step.Files)) {
			archive.Files = append(archive.Files, txtar.File{Name: fmt.Sprint(index+1, "/", name), Data: []byte(step.Files[name])})
		}
	}
	return string(txtar.Format(archive))
}

// Parse reads what String writes. Lines that start with # are comments.
func Parse(written []byte) (Script, error) {
	archive := txtar.Parse(written)
	var script Script
	var next Step
	for line := range strings.Lines(string(archive.Comment)) {
		switch words, number := strings.Fields(line), fmt.Sprint(len(script.Steps)+1); {
		case len(words) == 0 || words[0] == "#":
		case len(words) == 2 && words[0] == "peer":
			script.Peer = Peer(words[1])
		case len(words) == 2 && words[0] == "encryption":
			script.Encryption = Encryption(words[1])
		case len(words) < 2 || words[0] != number:
			return script, fmt.Errorf("%q is no line of step %s", line, number)
		case len(words) == 4 && words[1] == "outside":
			next.Events = append(next.Events, sim.Event{Mishap: sim.Mishap(words[2]), Name: words[3]})
		default:
			if files := filesUnder(archive, number+"/"); len(files) > 0 {
				next.Files = files
			}
			next.Command = words[1:]
			script.Steps, next = append(script.Steps, next), Step{Files: next.Files}
		}
	}
	return script, nil
}

func filesUnder(archive *txtar.Archive, prefix string) map[string]string {
	files := map[string]string{}
	for _, file := range archive.Files {
		if name, found := strings.CutPrefix(file.Name, prefix); found {
			files[name] = string(file.Data)
		}
	}
	return files
}
