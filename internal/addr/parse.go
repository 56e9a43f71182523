package addr

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// cursor consumes a traversal from the front. A method that finds nothing consumes nothing.
type cursor hcl.Traversal

func parseText(text string) (cursor, error) {
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, errors.New(diags[0].Detail)
	}
	return cursor(traversal), nil
}

func (c *cursor) peek() string {
	if len(*c) == 0 {
		return ""
	}
	switch step := (*c)[0].(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	}
	return ""
}

func (c *cursor) name() string {
	name := c.peek()
	if name != "" {
		*c = (*c)[1:]
	}
	return name
}

func (c *cursor) take(keyword string) bool { return c.peek() == keyword && c.name() != "" }

func (c *cursor) key() Key {
	if len(*c) > 0 {
		if step, isIndex := (*c)[0].(hcl.TraverseIndex); isIndex {
			if key, ok := KeyOf(step.Key); ok {
				*c = (*c)[1:]
				return key
			}
		}
	}
	return Key{}
}

func (c *cursor) module() ModuleInstance {
	var module ModuleInstance
	for {
		rest := *c
		if !rest.take("module") || rest.peek() == "" {
			return module
		}
		module = module.Child(rest.name(), rest.key())
		*c = rest
	}
}

func (c *cursor) resource() (Resource, bool) {
	var r Resource
	for _, mode := range []Mode{Data, Ephemeral, List, Action} {
		if r.Mode == Managed && c.take(mode.String()) {
			r.Mode = mode
		}
	}
	if r.Mode == Managed {
		c.take("resource")
	}
	r.Type, r.Name = c.name(), c.name()
	return r, r.Name != "" && r.Type != "module"
}

// TargetOf reads the address of a module or a resource, with or without keys.
func TargetOf(traversal hcl.Traversal) (Target, error) {
	steps := cursor(traversal)
	target := Target{Module: steps.module()}
	if len(steps) == 0 {
		return target, nil
	}
	var ok bool
	target.Resource, ok = steps.resource()
	if !ok {
		return target, errors.New("an address names a module (module.name) or a resource's type and name (aws_instance.web)")
	}
	target.Key = steps.key()
	if len(steps) > 0 {
		return target, errors.New("only a string or a whole number in brackets may follow the resource's name")
	}
	return target, nil
}

// ParseTarget is TargetOf for text.
func ParseTarget(text string) (Target, error) {
	steps, err := parseText(text)
	if err != nil {
		return Target{}, fmt.Errorf("%q is not an address (in a shell, put an address that holds quotes inside single quotes): %w",
			text, err)
	}
	target, err := TargetOf(hcl.Traversal(steps))
	if err != nil {
		return target, fmt.Errorf("%q is not an address: %w", text, err)
	}
	return target, nil
}

// ParseInstance reads the address of a resource instance.
func ParseInstance(text string) (Instance, error) {
	target, err := ParseTarget(text)
	if err == nil && target.IsModule() {
		err = fmt.Errorf("%q names a module, but a resource instance is needed", text)
	}
	return target.Instance(), err
}

// ParseModuleInstance reads a module instance's address. The empty text is the root.
func ParseModuleInstance(text string) (ModuleInstance, error) {
	if text == "" {
		return ModuleInstance{}, nil
	}
	target, err := ParseTarget(text)
	if err == nil && !target.IsModule() {
		err = fmt.Errorf("%q names a resource, but a module is needed", text)
	}
	return target.Module, err
}
