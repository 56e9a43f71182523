package program

import (
	"strings"

	"loam/internal/test/testprovider/sim"
)

// Generate returns the script of a seed.
func Generate(seed uint64) Script {
	p := newProgram(seed)
	if at, ok := p.anyPlace(p.root, resource); ok && p.chance(12) {
		p.adopt(at.decl)
	}
	script := Script{Peer: p.peer}
	if p.peer == OpenTofu {
		script.Encryption = map[uint64]Encryption{3: ExternalKeys, 8: ExternalMethod}[seed%11]
	}
	for index := range 2 + p.IntN(3) {
		if index > 0 && p.chance(80) {
			p.edit()
		}
		step := Step{Files: p.writeStep(), Command: []string{"plan"}}
		if index > 0 || p.chance(20) {
			step.Command = p.command()
		}
		if index > 0 && p.chance(45) || p.chance(8) {
			step.Events = p.events()
		}
		script.Steps = append(script.Steps, step)
	}
	if p.chance(15) {
		script.Steps = append(script.Steps, Step{Files: p.write(), Command: []string{"plan", "-destroy"}})
	}
	return script
}

func (p *program) events() (events []sim.Event) {
	for range 1 + p.IntN(2) {
		mishap := pick(p.dice, sim.Vanish, sim.Vanish, sim.Vanish, sim.Drift, sim.Drift, sim.Drift, sim.Republish, sim.Republish,
			sim.FailCreate, sim.FailAfter, sim.FailUpdate, sim.FailDelete, sim.FailDelete, sim.FailRead)
		kinds := map[sim.Mishap][]kind{sim.Republish: {data, check}, sim.FailRead: {resource, data, check}}[mishap]
		if kinds == nil {
			kinds = []kind{resource}
		}
		if at, ok := p.anyPlace(p.root, kinds...); ok {
			name := at.name
			if len(at.keys) > 0 && p.chance(60) {
				name = strings.TrimSuffix(importID(at.decl, pick(p.dice, at.keys...)), "@0")
			}
			events = append(events, sim.Event{Mishap: mishap, Name: name})
		}
	}
	return events
}

func (p *program) command() []string {
	if p.chance(13) {
		return p.stateEdit()
	}
	command := pick(p.dice, []string{"plan"}, []string{"plan"}, []string{"plan"}, []string{"plan"}, []string{"apply", "-auto-approve"})
	mode := pick(p.dice, "", "", "", "", "", "", "", "-destroy", "-refresh-only")
	if mode != "" {
		command = append(command, mode)
	}
	if mode != "-refresh-only" && p.chance(10) {
		command = append(command, "-refresh=false")
	}
	if mode == "" && p.chance(15) {
		command = append(command, "-replace="+p.someInstance())
	}
	if p.chance(20) {
		option := "-target="
		if p.peer == OpenTofu && p.chance(50) {
			option = "-exclude="
		}
		for range 1 + p.IntN(2) {
			command = append(command, option+p.someTarget(resource, resource, call, data))
		}
	}
	return command
}

func (p *program) stateEdit() []string {
	switch p.IntN(7) {
	case 0:
		return []string{"state", "rm", p.someTarget(resource, call), p.someInstance()}[:3+p.IntN(2)]
	case 1:
		if at, ok := p.anyPlace(p.root, resource, call); ok {
			from, moved := at.instance+p.anyInstance(at.decl), *at.decl
			moved.label = pick(p.dice, at.label, p.newLabel(at.kind))
			return []string{"state", "mv", from, at.instance + moved.address() + pick(p.dice, "", "[1]", `["c"]`)}
		}
	case 2, 3:
		return []string{"taint", p.someInstance()}
	case 4:
		if at, ok := p.anyPlace(p.root, resource); ok {
			return []string{"import", at.instance + p.anyInstance(at.decl), importID(at.decl, "")}
		}
	case 5:
		return []string{"refresh"}
	}
	return []string{pick(p.dice, "untaint", "taint"), p.someInstance()}
}

func (p *program) someInstance() string {
	if at, ok := p.anyPlace(p.root, resource); ok {
		return at.instance + p.anyInstance(at.decl)
	}
	return "sim_item.absent"
}

// someTarget names an instance, or all those of a block.
func (p *program) someTarget(kinds ...kind) string {
	if at, ok := p.anyPlace(p.root, pick(p.dice, kinds...)); ok {
		return at.instance + pick(p.dice, at.address(), p.anyInstance(at.decl))
	}
	return p.someInstance()
}
