package config

import (
	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
)

var (
	checkSchema     = bodySchema("", "data type name", "assert")
	conditionSchema = bodySchema("condition! error_message!")
)

func (d *decoder) check(block *hcl.Block) {
	content := d.content(block.Body, checkSchema)
	c := &Check{Name: d.name(block, 0, "Invalid check block name"), Range: block.DefRange}
	if data := d.single(content, "data", "Multiple data resource blocks"); data != nil {
		c.Data = d.resource(data, addr.Data)
		c.Data.Check = c
		for name, e := range map[string]hcl.Expression{"count": c.Data.Count, "for_each": c.Data.ForEach, "enabled": c.Data.Enabled} {
			if e != nil {
				d.errorf(e.Range(), `Invalid "`+name+`" attribute`,
					"A check's data source has exactly one instance. Remove %s, or move the data block out of the check.", name)
			}
		}
	}
	for _, assert := range content.Blocks.OfType("assert") {
		c.Asserts = append(c.Asserts, d.condition(assert))
	}
	if len(c.Asserts) == 0 {
		d.errorf(c.Range, "Zero assert blocks", "A check needs something to check. Add an assert block.")
	}
	if first := d.module.Checks[c.Name]; first != nil {
		d.duplicate(c.Range, first.Range, `Duplicate check "`+c.Name+`" configuration`, "check."+c.Name)
		return
	}
	d.module.Checks[c.Name] = c
}

func (d *decoder) condition(block *hcl.Block) *Condition {
	content := d.content(block.Body, conditionSchema)
	c := &Condition{Condition: expression(content, "condition"), Message: expression(content, "error_message"), Range: block.DefRange}
	if c.Condition != nil && len(c.Condition.Variables()) == 0 {
		d.errorf(c.Condition.Range(), "Invalid "+block.Type+" expression",
			"This condition refers to nothing, so it checks nothing. Refer to the value that it should test.")
	}
	return c
}

// resourceCondition is a condition that may not name the resource that it belongs to.
func (d *decoder) resourceCondition(owner addr.Resource, block *hcl.Block) *Condition {
	c := d.condition(block)
	for _, e := range []hcl.Expression{c.Condition, c.Message} {
		refs, _ := ExprRefs(e)
		for _, ref := range refs {
			if ref.Kind == addr.RefResource && ref.Resource == owner {
				d.errorf(e.Range(), "Invalid reference in "+block.Type,
					"A condition of %s cannot name that same block. In a postcondition, use self.", owner)
			}
		}
	}
	return c
}
