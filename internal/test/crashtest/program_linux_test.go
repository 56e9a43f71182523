package crashtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// repetition is how a block gives its instances their keys.
type repetition int

const (
	single repetition = iota
	counted
	keyed
)

func (r repetition) key(index int) string {
	return [...]string{"", fmt.Sprintf("[%d]", index), fmt.Sprintf(`["k%d"]`, index)}[r]
}

// placement is where a group's block stands.
type placement struct {
	module   string // "" for the root
	calls    repetition
	name     string
	repeated repetition
}

func (p placement) moduleInstance() string { return "module." + p.module + p.calls.key(0) }

func (p placement) resource() string {
	if p.module == "" {
		return "fake_object." + p.name
	}
	return p.moduleInstance() + ".fake_object." + p.name
}

func (p placement) instance(index int) string { return p.resource() + p.repeated.key(index) }

// group is one resource block. Its objects are named LABEL.INDEX wherever it moves.
type group struct {
	placement
	stored placement // where the state has it, until an apply has made the pending moves

	label       string
	instances   int // none where the block is left out
	size, tag   int // a new size replaces, and a new tag updates
	createFirst bool
	after       *group // it depends on that one
}

func (g *group) objectName(index int) string { return fmt.Sprint(g.label, ".", index) }

// program is a configuration that a seed edits and moves about.
type program struct {
	*rand.Rand
	groups []*group
	blocks []string // moved and import blocks
	names  int
}

func (p *program) freshName() string {
	p.names++
	return fmt.Sprint("n", p.names)
}

func newProgram(seed uint64) *program {
	p := &program{Rand: rand.New(rand.NewPCG(seed, 1))}
	for i := range 2 + p.IntN(3) {
		g := &group{label: fmt.Sprint("g", i), createFirst: p.IntN(3) == 0}
		g.name, g.repeated = p.freshName(), repetition(p.IntN(3))
		if p.IntN(3) == 0 {
			g.module, g.calls = p.freshName(), repetition(p.IntN(3))
		}
		if i > 0 && p.IntN(3) == 0 {
			g.after = p.groups[p.IntN(i)]
		}
		if i > 0 && p.IntN(3) > 0 {
			p.resize(g)
		}
		g.stored, p.groups = g.placement, append(p.groups, g)
	}
	return p
}

func (p *program) resize(g *group) {
	g.instances = 1
	if g.repeated != single {
		g.instances += p.IntN(3)
	}
}

// edit calls for creates, and at random for replacements, updates and destroys.
func (p *program) edit() {
	for _, g := range p.groups {
		switch choice := p.IntN(6); {
		case g.instances == 0 || choice == 0:
			p.resize(g)
		case choice == 1:
			g.instances = 0
		case choice == 2:
			g.tag++
		default:
			g.size++
		}
	}
}

func (p *program) declared() []*group {
	return slices.DeleteFunc(slices.Clone(p.groups), func(g *group) bool { return g.instances == 0 })
}

// rename is the two ends of a moved block or of a `state mv`.
type rename struct{ from, to string }

func (r rename) block() string {
	return fmt.Sprintf("moved {\n  from = %s\n  to = %s\n}\n", r.from, r.to)
}

// relocate gives the group a new address, and returns the renames that lead there.
func (p *program) relocate(g *group) (renames []rename) {
	old := g.placement
	switch choice := p.IntN(4); {
	case choice == 0 && old.module != "":
		g.module, g.calls = p.freshName(), repetition(p.IntN(3))
		if g.calls == old.calls {
			return []rename{{"module." + old.module, "module." + g.module}}
		}
		return []rename{{old.moduleInstance(), g.moduleInstance()}}
	case choice == 1 && old.repeated != single:
		g.name, g.repeated = p.freshName(), counted+keyed-old.repeated
		for i := range g.instances {
			renames = append(renames, rename{old.instance(i), g.instance(i)})
		}
		return renames
	case choice == 2 && old.module == "":
		g.module, g.calls = p.freshName(), repetition(p.IntN(3))
	case choice == 2:
		g.module = ""
	}
	g.name = p.freshName()
	return []rename{{old.resource(), g.resource()}}
}

// canToggleCount reports whether adding or removing count moves all of the group with no moved block.
func (g *group) canToggleCount() bool { return g.instances == 1 && g.repeated != keyed }

// files returns the configuration, by path. The root's requirements are the world's.
func (p *program) files() map[string]string {
	files := map[string]string{}
	root := slices.Clone(p.blocks)
	for _, g := range p.declared() {
		upstream := `""`
		if g.after != nil && g.after.instances > 0 {
			upstream = g.after.firstName()
		}
		if g.module == "" {
			root = append(root, g.block(upstream))
			continue
		}
		calls := [...]string{"", "count = 1", "for_each = { k0 = 0 }"}[g.calls]
		root = append(root, fmt.Sprintf("module %q {\n  source = \"./%[1]s\"\n  upstream = %s\n  %s\n}\n", g.module, upstream, calls))
		files[g.module+"/main.tf"] = requirements + "variable \"upstream\" {}\n" + g.block("var.upstream") +
			fmt.Sprintf("output \"name\" { value = try(fake_object.%s%s.name, \"\") }\n", g.name, g.repeated.key(0))
	}
	files["program.tf"] = strings.Join(root, "")
	return files
}

func (g *group) firstName() string {
	if g.module != "" {
		return g.moduleInstance() + ".name"
	}
	return fmt.Sprintf(`try(%s.name, "")`, g.instance(0)) // a refresh may find no such instance
}

func (g *group) block(upstream string) string {
	repeat, index := "", "0"
	switch g.repeated {
	case counted:
		repeat, index = fmt.Sprint("count = ", g.instances), "${count.index}"
	case keyed:
		repeat, index = fmt.Sprintf(`for_each = { for i in range(%d) : "k${i}" => i }`, g.instances), "${each.value}"
	}
	lifecycle := ""
	if g.createFirst {
		lifecycle = "lifecycle { create_before_destroy = true }"
	}
	return fmt.Sprintf("resource \"fake_object\" %q {\n  %s\n  name = \"%s.%s\"\n  size = %d\n  tags = { tag = %d, after = %s }\n  %s\n}\n",
		g.name, repeat, g.label, index, g.size, g.tag, upstream, lifecycle)
}
