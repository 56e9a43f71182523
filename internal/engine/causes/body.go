package causes

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
)

func (t *tracer) bodyOf(node *config.Node) *schema.Decoder {
	return remember(&t.bodies, node, func() *schema.Decoder { return t.Schema(node).Block.Prepare(node.Resource.Body, t.native) })
}

func placeOf(body *schema.Decoder, name string, header hcl.Range) hcl.Range {
	if written, ok := body.Written(name); ok {
		return written.Range
	}
	return header
}

// inBody traces a part of the object that a block's body makes.
func (f *frame) inBody(body *schema.Decoder, header hcl.Range, p part) inputs {
	first, rest := p.split()
	if !first.isKey() {
		all := f.written(header).asAside()
		for _, name := range body.Names() {
			all.add(f.inBody(body, header, part{{computed, name}})...)
		}
		return all
	}
	written, ok := body.Written(first.key)
	switch {
	case !ok:
		return f.written(header)
	case written.Expr != nil:
		return f.argument(written.Expr, rest)
	}
	return f.inBlocks(written, rest)
}

// argument traces an expression that is all of an argument, whose line is then on the way.
func (f *frame) argument(e hcl.Expression, p part) inputs {
	all := f.trace(e, p)
	if len(all) == 0 {
		all = f.literal(e).asAside()
	}
	return all.through(plan.LineOf(e.Range()))
}

// expanded is the blocks of one type, with a frame for each that a dynamic block stands for.
type expanded struct {
	blocks []schema.WrittenBlock
	frames []*frame
	choice inputs // all that decides which there are
}

func (f *frame) inBlocks(written schema.Written, p part) inputs {
	of := remember(&f.blocks, written.Blocks[0].Content, func() expanded { return f.expand(written.Blocks) })
	first, rest := p.split()
	if written.Nesting == schema.NestingSingle || written.Nesting == schema.NestingGroup {
		first, rest = at(0), p
	} else if written.Nesting != schema.NestingList {
		first, rest = step{kind: every}, nil
	}
	if i := first.index(); 0 <= i && i < len(of.blocks) {
		return union(of.frames[i].inBody(of.blocks[i].Content, of.blocks[i].Header, rest), of.choice.asAside().asVague())
	}
	all := union(f.written(written.Range).asAside(), of.choice)
	for i, block := range of.blocks {
		if first.kind == every {
			all.add(of.frames[i].inBody(block.Content, block.Header, rest)...)
		}
	}
	return all
}

func (f *frame) expand(written []schema.WrittenBlock) (all expanded) {
	for _, block := range written {
		frames := []*frame{f}
		if block.ForEach != nil {
			all.choice.add(f.argument(block.ForEach, part{{kind: keys}})...)
			frames = nil
			for _, r := range f.roundsOf(block.ForEach) {
				frames = append(frames, f.inDynamic(block, r))
			}
		}
		for _, inner := range frames {
			all.blocks, all.frames = append(all.blocks, block), append(all.frames, inner)
			if block.Label != nil {
				all.choice.add(inner.trace(block.Label, nil)...)
			}
		}
	}
	return all
}

func (f *frame) inDynamic(block schema.WrittenBlock, r round) *frame {
	ofKey, ofValue := f.readersOf(block.ForEach, r)
	iterator := cty.ObjectVal(map[string]cty.Value{"key": r.key, "value": r.value})
	return f.with(map[string]cty.Value{block.Iterator: iterator}, readers{block.Iterator: func(p part) inputs {
		switch first, rest := p.split(); first.key {
		case "key":
			return ofKey(nil)
		case "value":
			return ofValue(rest)
		}
		return ofValue(nil)
	}})
}
