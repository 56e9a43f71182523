package ordering

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const noCount = -1

// edits is how many editions of a model a test applies.
const edits = 5

// block is one fake_object block. It refers only to blocks that come before it in the model.
type block struct {
	name     string
	inModule bool
	count    int
	size     int // an edit replaces
	tag      int // an edit updates
	early    bool
	parents  []string // real parents in the cloud; a change among them replaces
	watches  []string // read into a tag; a change among them updates
	renames  int      // each has a moved block
	secret   string
	habits
	far struct{ parents, watches []farRead } // in other roots
}

// farRead is an expression for a list of strings from another root.
type farRead struct {
	text     string
	inModule bool // it is written for the module, and not for the root
}

// model is a configuration: root resources, and one module with for_each.
type model struct {
	random *rand.Rand
	blocks []*block
	keys   []string
	named  int
	step   int
}

func newModel(seed uint64) *model {
	m := &model{random: rand.New(rand.NewPCG(seed, 0)), keys: []string{"a", "b"}}
	for range 4 + m.random.IntN(4) {
		m.add()
	}
	return m
}

func (m *model) chance(percent int) bool { return m.random.IntN(100) < percent }

func (m *model) add() {
	m.named++
	b := &block{name: fmt.Sprint("r", m.named), inModule: m.chance(35), count: noCount, early: m.chance(25)}
	if m.chance(40) {
		b.count = m.random.IntN(4)
	}
	m.blocks = slices.Insert(m.blocks, m.random.IntN(len(m.blocks)+1), b)
	m.wire(b)
}

func (m *model) wire(b *block) {
	b.parents, b.watches = nil, nil
	for _, earlier := range m.blocks[:slices.Index(m.blocks, b)] {
		if m.chance(35) {
			b.parents = append(b.parents, earlier.name)
		} else if m.chance(20) {
			b.watches = append(b.watches, earlier.name)
		}
	}
}

// detach takes a block out of the model, and all references to it.
func (m *model) detach(b *block) {
	m.blocks = slices.DeleteFunc(m.blocks, func(other *block) bool { return other == b })
	for _, other := range m.blocks {
		other.parents = slices.DeleteFunc(other.parents, func(name string) bool { return name == b.name })
		other.watches = slices.DeleteFunc(other.watches, func(name string) bool { return name == b.name })
	}
}

func (m *model) edit() {
	m.step++
	for range 1 + m.random.IntN(3) {
		b := m.blocks[m.random.IntN(len(m.blocks))]
		switch m.random.IntN(10) {
		case 0, 1:
			b.size++
		case 2:
			b.tag++
		case 3:
			b.early = !b.early
		case 4:
			b.count = m.random.IntN(5) - 1
		case 5:
			m.wire(b)
		case 6:
			m.add()
		case 7:
			if len(m.blocks) > 2 {
				m.detach(b)
			}
		case 8: // moving a block to the end can reverse its dependencies
			m.detach(b)
			m.blocks = append(m.blocks, b)
			m.wire(b)
		case 9:
			m.keys = [][]string{{"a"}, {"a", "b"}, {"b", "c"}}[m.random.IntN(3)]
		}
	}
}

func (m *model) find(name string) *block {
	return m.blocks[slices.IndexFunc(m.blocks, func(b *block) bool { return b.name == name })]
}

func (b *block) label() string { return b.labelAfter(b.renames) }

func (b *block) labelAfter(renames int) string { return b.name + strings.Repeat("_", renames) }

// address is the block's address as a state lists it among dependencies.
func (b *block) address() string {
	if b.inModule {
		return "module.m.fake_object." + b.label()
	}
	return "fake_object." + b.label()
}

// dependencies maps each block's address to all that it leads to.
func (m *model) dependencies() map[string][]string {
	all := map[string][]string{}
	for _, b := range m.blocks {
		for _, name := range slices.Concat(b.parents, b.watches) {
			dep := m.find(name).address()
			all[b.address()] = slices.Concat(all[b.address()], []string{dep}, all[dep])
		}
	}
	return all
}

// style chooses between ways to write one model.
type style struct {
	unknown  bool // counts and the module's keys are not known until apply
	allEarly bool
	loose    bool   // parents are only read, so the cloud lets them go before their children
	late     string // without unknown, an expression for false on which counts and keys depend
}

const header = `terraform {
  required_providers {
    fake = { source = "loam.test/loam/fake" }
  }
}
`

// files writes the model. References pass through locals, variables and outputs.
func (m *model) files(s style) map[string]string {
	var root, child, arguments strings.Builder
	// late is always false, but in the unknown style only a new object's ID tells so. Later takes one round more.
	late, later, keys := cmp.Or(s.late, "false"), cmp.Or(s.late, "false"), `toset(["`+strings.Join(m.keys, `", "`)+`"])`
	if s.unknown {
		late, later = `startswith(md5(terraform_data.seed.id), "z")`, `startswith(md5(terraform_data.next[0].id), "z")`
		fmt.Fprintf(&root, "resource \"terraform_data\" \"seed\" {\n triggers_replace = %d\n}\n", m.step)
		fmt.Fprintf(&root, "resource \"terraform_data\" \"next\" {\n count = local.late ? 9 : 1\n triggers_replace = %d\n}\n", m.step)
	}
	fmt.Fprintf(&root, "locals {\n late = %s\n later = %s\n nonce = uuid()\n}\n", late, later)
	child.WriteString("variable \"key\" {}\nvariable \"nonce\" {}\nlocals {\n nonce = var.nonce\n}\n")
	for index, b := range m.blocks {
		out, prefix := &root, ""
		if b.inModule {
			out, prefix = &child, "${var.key}-"
			fmt.Fprintf(out, "output %q {\n value = local.%[1]s\n}\n", b.name)
		}
		ids := func(kind string, names []string, far []farRead) string {
			inner, outer := []string{"[]"}, []string{"[]"}
			for _, read := range far {
				if b.inModule && !read.inModule {
					outer = append(outer, read.text)
				} else {
					inner = append(inner, read.text)
				}
			}
			for _, name := range names {
				switch other := m.find(name); {
				case other.inModule == b.inModule:
					inner = append(inner, "local."+name)
				case b.inModule:
					outer = append(outer, "local."+name)
				default:
					for _, key := range m.keys {
						inner = append(inner, fmt.Sprintf("module.m[%q].%s", key, name))
					}
				}
			}
			if b.inModule {
				fmt.Fprintf(&child, "variable \"%s_%s\" {}\n", b.name, kind)
				fmt.Fprintf(&arguments, " %s_%s = concat(%s)\n", b.name, kind, strings.Join(outer, ", "))
				inner = append(inner, "var."+b.name+"_"+kind)
			}
			return "concat(" + strings.Join(inner, ", ") + ")"
		}
		count, suffix := "", ""
		if b.count != noCount {
			count, suffix = fmt.Sprint("count = ", b.count), "-${count.index}"
			if !b.inModule && index%3 != 1 {
				count = fmt.Sprintf("count = local.%s ? 9 : %d", []string{"late", "", "later"}[index%3], b.count)
			}
		}
		parents, watches := ids("parents", b.parents, b.far.parents), ids("watches", b.watches, b.far.watches)
		if b.waits && s.unknown && !b.inModule {
			count += "\n depends_on = [terraform_data.next]"
		}
		if b.secret != "" {
			count += fmt.Sprintf("\n secret = %q", b.secret)
		}
		for n := range b.renames {
			fmt.Fprintf(out, "moved {\n from = fake_object.%s\n to = fake_object.%s\n}\n", b.labelAfter(n), b.labelAfter(n+1))
		}
		held := parents
		if s.loose {
			held = "[]"
		}
		size, tags, lifecycle := m.spell(b, out, prefix)
		fmt.Fprintf(out, `locals {
 %[1]s = fake_object.%[14]s[*].id
}
resource "fake_object" %[14]q {
 %[2]s
 name    = "%s%[1]s%[4]s"
 parents = %s
 size    = parseint(substr(md5(join(",", %s)), 0, 6), 16) + %d%s
 tags    = { tag = "%d", watches = join(",", %s)%s, parents = join(",", %[6]s) }
 delay   = "2ms"
 lifecycle {
  create_before_destroy = %[12]t
%s }
}
`, b.name, count, prefix, suffix, held, parents, b.size, size, b.tag, watches, tags, b.early || s.allEarly, lifecycle, b.label())
	}
	if m.step%2 == 0 {
		keys = `local.late ? toset(["z"]) : ` + keys
	}
	fmt.Fprintf(&root, "module \"m\" {\n source = \"./m\"\n for_each = %s\n key = each.key\n nonce = local.nonce\n%s}\n",
		keys, &arguments)
	return map[string]string{"main.tf": header + root.String(), "m/main.tf": header + child.String()}
}
