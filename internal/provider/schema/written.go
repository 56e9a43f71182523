package schema

import "github.com/hashicorp/hcl/v2"

// Written is what a body says of one attribute or type of block: an expression, or blocks, or nothing.
type Written struct {
	Expr    hcl.Expression // as the Decoder's optimize gave it
	Blocks  []WrittenBlock
	Nesting Nesting   // of the blocks
	Range   hcl.Range // of the expression, or of the first block's header
}

// WrittenBlock is a plain block, or a dynamic one that stands for many.
type WrittenBlock struct {
	Content  *Decoder
	Header   hcl.Range
	ForEach  hcl.Expression // nil for a plain block
	Iterator string
	Label    hcl.Expression // of a dynamic block in a map
}

// Names lists what the body says anything of.
func (d *Decoder) Names() []string {
	var names []string
	for _, a := range d.arguments {
		names = append(names, a.written.Name)
	}
	for _, g := range d.groups {
		names = append(names, g.Name)
	}
	return names
}

// Written reports false where the body says nothing of the name.
func (d *Decoder) Written(name string) (Written, bool) {
	for _, a := range d.arguments {
		if a.written.Name == name {
			return Written{Expr: a.expr, Range: a.written.Expr.Range()}, true
		}
	}
	for _, g := range d.groups {
		if g.Name == name && len(g.sources) > 0 {
			w := Written{Nesting: g.Nesting, Range: g.sources[0].header.DefRange}
			for _, s := range g.sources {
				w.Blocks = append(w.Blocks, WrittenBlock{s.content, s.header.DefRange, s.forEach, s.iterator, s.label})
			}
			return w, true
		}
	}
	return Written{}, false
}
