// Package diff compares two values of an object, and prints the difference as plans show it.
//
// Comparing builds a tree of nodes and printing walks it. A secret's node holds no value, so no printer can leak one.
package diff

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/plan"
	"loam/internal/value"
)

type kind uint8

const (
	primitive kind = iota // before and after
	text                  // a string of several lines; a child for each
	encoded               // a string that holds JSON; one child
	retyped               // two children: what goes and what comes
	unknown               // the old value is its child, if there is one
	secret
	writeOnly
	list   // changes are shown between their neighbours
	set    // also the objects of a nested list
	object // keys are names
	mapping
	block       // attributes, then nested blocks
	secretBlock // a nested block that holds a secret somewhere
)

// Node is the difference between two values.
type Node struct {
	kind   kind
	action plan.Action // NoOp, Create, Update or Delete
	forces bool        // a replacement

	key, label    string // the node's name in its parent, and the label of a block in a map
	before, after cty.Value
	children      []*Node
	blocks        []*Node

	nested                    bool // an object or a mapping that a schema describes
	wasSensitive, isSensitive bool
	sameValue                 bool // only the sensitivity changes
}

// Changed reports whether there is any difference.
func (n *Node) Changed() bool { return n.action != plan.NoOp }

// Action tells whether the value comes, goes, changes or stays.
func (n *Node) Action() plan.Action { return n.action }

// ChangedNames lists a block's attributes and nested blocks that differ.
func (n *Node) ChangedNames() []string {
	var names []string
	for _, group := range [][]*Node{n.children, n.blocks} {
		for _, child := range group {
			if child.Changed() && (len(names) == 0 || names[len(names)-1] != child.key) {
				names = append(names, child.key)
			}
		}
	}
	return names
}

// add appends a child, unless it is nil.
func (n *Node) add(key string, child *Node) {
	if child != nil {
		n.children = append(n.children, n.adopt(key, child))
	}
}

func (n *Node) adopt(key string, child *Node) *Node {
	child.key = key
	if child.Changed() && !n.Changed() {
		n.action = plan.Update
	}
	return child
}

// paths is a set of paths, seen from one value. A nil one is empty.
type paths struct {
	here  bool
	below map[string]*paths
}

func pathsOf(all []cty.Path) *paths {
	if len(all) == 0 {
		return nil
	}
	root := &paths{}
	for _, path := range all {
		at := root
		for _, step := range path {
			key, ok := stepKey(step)
			if !ok {
				break // a set's element has no key, so the path stands for the set
			}
			if at.below == nil {
				at.below = map[string]*paths{}
			}
			if at.below[key] == nil {
				at.below[key] = &paths{}
			}
			at = at.below[key]
		}
		at.here = true
	}
	return root
}

func stepKey(step cty.PathStep) (string, bool) {
	index, isIndex := step.(cty.IndexStep)
	if !isIndex {
		return step.(cty.GetAttrStep).Name, true
	}
	switch key, _ := index.Key.Unmark(); {
	case !key.IsKnown() || key.IsNull():
	case key.Type() == cty.String:
		return key.AsString(), true
	case key.Type() == cty.Number:
		return value.NumberText(key), true
	}
	return "", false
}

func (p *paths) isHere() bool { return p != nil && p.here }

func (p *paths) at(key string) *paths {
	if p == nil {
		return nil
	}
	return p.below[key]
}
