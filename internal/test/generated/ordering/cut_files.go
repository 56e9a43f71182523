package ordering

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// edition is one writing of a cut: as an estate, or joined into one configuration with each root as a module and every count known.
type edition struct {
	*cut
	site     Site
	isJoined bool
	sheets   map[*part]*sheet
	files    map[string]string
	reads    links
}

// sheet holds what a root has beyond its blocks. Its sets hold whole declarations.
type sheet struct {
	root, module map[string]bool
	arguments    map[string]bool // of its module call, once joined
	keys         map[string]bool // of its remote state with for_each
}

// output is a value that one root offers.
type output struct {
	root            *part
	name, value     string
	isSecret, maybe bool
}

// write joins the roots if it is given no site.
func (c *cut) write(site Site) *edition {
	e := &edition{cut: c, site: site, isJoined: site == nil, sheets: map[*part]*sheet{}, files: map[string]string{}, reads: links{}}
	for _, r := range c.roots {
		e.sheets[r] = &sheet{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	}
	for _, r := range slices.Backward(c.roots) { // readers add outputs to their upstream
		e.writeRoot(r)
	}
	return e
}

func lines(set map[string]bool) string {
	return strings.Join(slices.Sorted(maps.Keys(set)), "\n") + "\n"
}

func (e *edition) writeRoot(r *part) {
	own, sheet, s := &model{keys: e.keys, step: e.step}, e.sheets[r], style{loose: true}
	for _, b := range e.blocks {
		if e.rootOf(b.name) != r {
			continue
		}
		local := *b
		local.parents, local.far.parents = e.split(b, b.parents)
		local.watches, local.far.watches = e.split(b, b.watches)
		if own.blocks = append(own.blocks, &local); r.offersAll {
			e.offer(e.outputOf(b.name, e.places[b.name].form))
		}
	}
	region := `"home"`
	if r.region != "" { // the output keeps its name, since an early destroy needs it as it is stored
		zone := e.outputOf(r.region, identifiers)
		zone.name = "zone_" + r.region
		region = `join(",", ` + e.read(r, zone, direct) + ")"
	}
	sheet.root[fmt.Sprintf("provider \"fake\" {\n region = %s\n defer_unknown = %t\n}", region, r.defers && !e.isJoined)] = true
	if r.countsFrom != nil && !e.isJoined {
		if s.late = e.late(r.countsFrom); r.countsFrom != r {
			s.late = e.read(r, output{root: r.countsFrom, name: "late", value: s.late}, direct)
		}
	}
	if len(sheet.keys) > 0 {
		keys := "for_each = toset([" + strings.Join(slices.Sorted(maps.Keys(sheet.keys)), ", ") + "])"
		sheet.root[e.remoteState(r.label("each"), keys, "${each.key}")] = true
	}
	if e.isJoined {
		e.files["main.tf"] += fmt.Sprintf("module %q {\n source = \"./%[1]s\"\n%s}\n", r.name, lines(sheet.arguments))
	} else {
		kind, arguments := e.site.Backend(r.name)
		if kind == "local" { // the default path is the usual one
			arguments = ""
		}
		sheet.root[fmt.Sprintf("terraform {\n backend %q {\n%s\n}\n}", kind, arguments)] = true
	}
	files := own.files(s)
	e.files[r.name+"/main.tf"], e.files[r.name+"/m/main.tf"] = files["main.tf"]+lines(sheet.root), files["m/main.tf"]+lines(sheet.module)
}

// late gives a root its seed, and returns a false that is unknown while the seed changes.
func (e *edition) late(r *part) string {
	e.sheets[r].root[fmt.Sprintf("resource \"terraform_data\" \"seed\" {\n input = %d\n}", e.reseeds)] = true
	return `startswith(md5(terraform_data.seed.output), "z")`
}

// split tells the blocks of the reader's own root from those that it reads in others.
func (e *edition) split(reader *block, names []string) (near []string, far []farRead) {
	at := e.places[reader.name]
	for _, name := range names {
		if e.rootOf(name) == at.root {
			near = append(near, name)
			continue
		}
		o, way := e.outputOf(name, e.places[name].form), at.route
		if way == inside && (!reader.inModule || e.isJoined) {
			way = direct
		}
		text := e.read(at.root, o, way)
		if o.maybe && e.isJoined {
			text = fmt.Sprintf("(%s == null ? [] : %[1]s)", text)
		} else if o.maybe {
			text = "try(" + text + ", [])"
		}
		far = append(far, farRead{text, way == inside})
	}
	return near, far
}

func (e *edition) outputOf(name string, f form) output {
	b, at := e.find(name), e.places[name]
	o := output{root: at.root, name: name + strings.Repeat("_", at.renames), value: "local." + name}
	if b.inModule {
		var parts []string
		for _, key := range e.keys {
			parts = append(parts, fmt.Sprintf("module.m[%q].%s", key, name))
		}
		o.value = "concat(" + strings.Join(parts, ", ") + ")"
	}
	switch {
	case f == secrets && !b.inModule && e.isJoined:
		o.value = "[for secret in fake_object." + b.label() + "[*].secret : nonsensitive(sensitive(secret))]"
	case f == secrets && !b.inModule:
		o.value, o.isSecret = "fake_object."+b.label()+"[*].secret", true
	case f == oftenNull:
		o.value, o.maybe = fmt.Sprintf("%t ? %s : null", b.tag%2 == 0, o.value), true
	case f == lateNull:
		o.value, o.maybe = fmt.Sprintf(`parseint(substr(md5(join(",", %s)), 0, 1), 16) < 8 ? %[1]s : null`, o.value), true
	}
	return o
}

func (e *edition) offer(o output) {
	e.sheets[o.root].root[fmt.Sprintf("output %q {\n value = %s\n sensitive = %t\n}", o.name, o.value, o.isSecret)] = true
}

// read returns the expression by which a root reads an output, and declares what that needs.
func (e *edition) read(r *part, o output, way route) string {
	if between := e.roots[e.rank(r)-1]; way == relayed && between != o.root {
		passed := output{root: between, name: o.name, value: e.read(between, o, direct)}
		if o.maybe {
			passed.value = "try(" + passed.value + ", null)"
		}
		o = passed
	}
	e.offer(o)
	e.reads[[2]string{r.name, o.root.name}] = true
	sheet, up := e.sheets[r], o.root.name
	if e.isJoined {
		variable := up + "_" + o.name
		sheet.root[fmt.Sprintf("variable %q {}", variable)] = true
		sheet.arguments[fmt.Sprintf(" %s = module.%s.%s", variable, up, o.name)] = true
		return "var." + variable
	}
	label, named, in := r.label(up), up, sheet.root
	switch way {
	case keyed:
		sheet.keys[`"`+up+`"`] = true
		return fmt.Sprintf("data.terraform_remote_state.%s[%q].outputs.%s", r.label("each"), up, o.name)
	case inside:
		in = sheet.module
	case computed:
		label, named = r.label("computed_"+up), fmt.Sprintf(`${%s ? "nowhere" : %q}`, e.late(r), up)
	}
	in[e.remoteState(label, "", named)] = true
	outputs := "data.terraform_remote_state." + label + ".outputs"
	if way == wholesale {
		in[fmt.Sprintf("locals {\n all_%s = %s\n}", up, outputs)], outputs = true, "local.all_"+up
	}
	return outputs + "." + o.name
}

func (r *part) label(stem string) string { return stem + strings.Repeat("_", r.renames) }

func (e *edition) remoteState(label, repetition, root string) string {
	kind, arguments := e.site.Backend(root)
	return fmt.Sprintf("data \"terraform_remote_state\" %q {\n %s\n backend = %q\n config = {\n%s\n}\n}",
		label, repetition, kind, arguments)
}

// links are the edges between roots, by reader and upstream.
type links map[[2]string]bool

// The ends of a link.
const (
	readers = iota
	upstream
)

// reach returns the roots, and all their readers or all their upstream, however far.
func (l links) reach(towards int, roots ...string) []string {
	found := slices.Clone(roots)
	for i := 0; i < len(found); i++ {
		for link := range l {
			if link[1-towards] == found[i] && !slices.Contains(found, link[towards]) {
				found = append(found, link[towards])
			}
		}
	}
	return found
}

func (l links) hasLoop() bool {
	for link := range l {
		if slices.Contains(l.reach(upstream, link[upstream]), link[readers]) {
			return true
		}
	}
	return false
}
