package diff

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
)

// Objects compares two values of a block. Either may be null. The replace paths are those that force a replacement.
func Objects(s *schema.Block, before, after cty.Value, replace []cty.Path) *Node {
	return compareRoot(pair{before: before, after: after, replace: pathsOf(replace)}, s)
}

// Drift is Objects, but counts only the differences at or below the relevant paths.
func Drift(s *schema.Block, before, after cty.Value, relevant []cty.Path) *Node {
	return compareRoot(pair{before: before, after: after, filtered: true, relevant: pathsOf(relevant)}, s)
}

func compareRoot(p pair, s *schema.Block) *Node {
	p = p.withoutNulls()
	if s == nil {
		// Without a schema, nothing says which attributes are sensitive.
		return p.node(secretBlock)
	}
	return compareBlock(p, s)
}

func compareBlock(p pair, s *schema.Block) *Node {
	n := guarded(p, func(p pair) *Node {
		n := compareAttributes(p, s, block)
		for _, child := range s.Children() {
			if child.Attribute == nil {
				addBlocks(n, child, p.attribute(child.Name))
			}
		}
		return n
	})
	if n.kind == secret {
		n.kind = secretBlock
	}
	return n
}

func compareAttributes(p pair, s *schema.Block, k kind) *Node {
	n := p.node(k)
	n.nested = true
	own := n.action
	for _, name := range s.AttributeNames() {
		if a := s.Attributes[name]; a.WriteOnly {
			n.add(name, &Node{kind: writeOnly, action: own, isSensitive: a.Sensitive, wasSensitive: a.Sensitive})
		} else if member := p.attribute(name); member.before != cty.NilVal || member.after != cty.NilVal {
			n.add(name, compareAttribute(member, a))
		}
	}
	return n
}

func compareAttribute(p pair, a *schema.Attribute) *Node {
	p = p.sensitive(a.Sensitive, a.Sensitive)
	if a.Nested != nil {
		return compareNested(p, a.Nested)
	}
	if a.Type == cty.DynamicPseudoType {
		// As in the references, a value of no fixed type is marked as forcing a replacement only where it cannot be shown.
		p.shape = dynamic
		if !isUnknown(p.after) && !isSecret(p.before) && !isSecret(p.after) {
			p.replace = nil
		}
	}
	return compareMember(p, true)
}

func compareNested(p pair, nested *schema.Nested) *Node {
	compareObject := func(p pair) *Node {
		return guarded(p, func(p pair) *Node { return compareAttributes(p, nested.Block, object) })
	}
	if nested.IsSingle() {
		return compareObject(p)
	}
	return guarded(p, func(p pair) *Node {
		n := p.node(set)
		if nested.Nesting == schema.NestingMap {
			n.kind, n.nested = mapping, true
		}
		eachObject(p, nested, func(key string, element pair) { n.add(key, compareObject(element)) })
		return n
	})
}

// eachObject pairs the objects of a known, unmarked collection. Only a map's have keys.
func eachObject(p pair, nested *schema.Nested, visit func(key string, element pair)) {
	var pairs []pair
	switch nested.Nesting {
	case schema.NestingMap:
		for key, element := range p.byKey() {
			visit(key, element)
		}
	case schema.NestingSet:
		pairs = p.byContent()
	default:
		pairs = p.byIndex(elements(p.before), elements(p.after))
	}
	for _, element := range pairs {
		visit("", element)
	}
}

func addBlocks(parent *Node, child schema.Child, p pair) {
	add := func(n *Node) { parent.blocks = append(parent.blocks, parent.adopt(child.Name, n)) }
	switch {
	case p.before == cty.NilVal && p.after == cty.NilVal:
	case isUnknown(p.after):
		n := p.node(unknown)
		if exists(p.before) {
			n.action = plan.Update
		}
		add(n)
		old := p.whole(p.before, cty.NilVal)
		if exists(p.before) && isSecret(p.after) {
			old = old.hidden()
		}
		addBlocks(parent, child, old)
	case child.IsSingle():
		add(compareBlock(p, child.Block))
	default:
		// A mark on the collection is one on each of its blocks.
		concealed := isSecret(p.before) || isSecret(p.after)
		wasSensitive, sensitive := isSensitive(p.before), isSensitive(p.after)
		eachObject(p.unmarked(), child.Nested, func(key string, element pair) {
			if concealed {
				element = element.hidden().sensitive(wasSensitive, sensitive)
			}
			n := compareBlock(element, child.Block)
			n.forces = n.forces || p.replace.isHere() && n.Changed()
			if child.Nesting == schema.NestingMap {
				n.label = " " + strconv.Quote(key)
			}
			add(n)
		})
	}
}
