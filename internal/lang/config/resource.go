package config

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"loam/internal/addr"
)

var (
	managedSchema = bodySchema("count for_each provider depends_on", "_", "lifecycle", "locals", "connection", "provisioner type")
	readSchema    = bodySchema("count for_each provider depends_on", "_", "lifecycle", "locals")
	actionSchema  = bodySchema("count for_each provider", "config")
	listSchema    = bodySchema("count for_each provider include_resource limit", "config")
)

// resource decodes a resource, data or ephemeral block.
func (d *decoder) resource(block *hcl.Block, mode addr.Mode) *Resource {
	schema := readSchema
	if mode == addr.Managed {
		schema = managedSchema
	}
	content, body := d.meta(block.Body, schema)
	r := d.declare(block, mode, content)
	r.Body, r.DependsOn = body, d.dependsOn(content)
	r.Repetition = d.repetition(content, d.lifecycle(r, content))
	r.Provisioners = d.provisioners(content)
	d.reserved(content, block.Type, "locals")
	return r
}

func (d *decoder) action(block *hcl.Block) {
	d.configured(block, addr.Action, d.content(block.Body, actionSchema))
}

func (d *decoder) listBlock(block *hcl.Block) {
	content := d.content(block.Body, listSchema)
	r := d.configured(block, addr.List, content)
	r.IncludeResource, r.Limit = expression(content, "include_resource"), expression(content, "limit")
	if content.Attributes["provider"] == nil {
		d.errorf(r.Range, `Missing "provider" attribute`, "A list block names its provider. Add provider = %s.", r.Provider.Name)
	}
}

// configured decodes a block that keeps the provider's arguments in a nested config block.
func (d *decoder) configured(block *hcl.Block, mode addr.Mode, content *hcl.BodyContent) *Resource {
	r := d.declare(block, mode, content)
	r.Repetition = d.repetition(content, &hcl.BodyContent{})
	r.Body = &hclsyntax.Body{SrcRange: r.Range, EndRange: r.Range}
	if config := d.single(content, "config", "Duplicate config block"); config != nil {
		r.Body = config.Body
	}
	return r
}

// declare adds a resource of any mode to the module.
func (d *decoder) declare(block *hcl.Block, mode addr.Mode, content *hcl.BodyContent) *Resource {
	invalid := [...][2]string{
		addr.Managed:   {"Invalid resource type name", "Invalid resource name"},
		addr.Data:      {"Invalid data source name", "Invalid data resource name"},
		addr.Ephemeral: {"Invalid ephemeral resource type", "Invalid ephemeral resource name"},
		addr.List:      {"Invalid list block type", "Invalid list block name"},
		addr.Action:    {"Invalid action type name", "Invalid action name"},
	}[mode]
	r := &Resource{
		Addr:  addr.Resource{Mode: mode, Type: d.name(block, 0, invalid[0]), Name: d.name(block, 1, invalid[1])},
		Range: block.DefRange,
	}
	r.Provider = d.providerOf(content, r.Addr.Type)
	isImplied := r.Provider.Range.Filename == "" && d.module.Requirements[r.Provider.Name] == nil
	if isImplied && isIdentifier(r.Addr.Type) && !addr.ValidProviderName(r.Provider.Name) {
		d.errorf(block.LabelRanges[0], invalid[0],
			"A type starts with the name of its provider, as in aws_instance. Correct it, or add a provider argument.")
	}
	d.require(r.Provider.Name, r.Range)

	switch first := d.module.Resources[r.Addr]; {
	case first == nil:
		d.module.Resources[r.Addr] = r
	case mode == addr.List:
		d.duplicate(r.Range, first.Range, `Duplicate "list" block names`, r.Addr.String())
	default:
		d.duplicate(r.Range, first.Range, fmt.Sprintf("Duplicate %s %q configuration", block.Type, r.Addr.Type), r.Addr.String())
	}
	return r
}

func (d *decoder) repetition(content, lifecycle *hcl.BodyContent) Repetition {
	count, forEach, enabled := content.Attributes["count"], content.Attributes["for_each"], lifecycle.Attributes["enabled"]
	if count != nil && forEach != nil && count.Range.Filename != forEach.Range.Filename {
		d.warnf(forEach.NameRange, "for_each ignored",
			"With its override file this block has both count and for_each. As in Terraform, count decides. Keep one of them.")
		return Repetition{Count: count.Expr}
	}
	for _, pair := range [][2]*hcl.Attribute{{count, forEach}, {count, enabled}, {enabled, forEach}} {
		if pair[0] != nil && pair[1] != nil {
			d.errorf(pair[1].NameRange, fmt.Sprintf("Invalid combination of %q and %q", pair[0].Name, pair[1].Name),
				"Each of these decides how many instances there are. Keep one of them.")
		}
	}
	return Repetition{expression(content, "count"), expression(content, "for_each"), expression(lifecycle, "enabled")}
}

// dependsOn reads a depends_on that names whole objects.
func (d *decoder) dependsOn(content *hcl.BodyContent) []addr.Ref {
	refs := d.dependencies(content)
	for _, ref := range refs {
		if len(ref.Rest) > 0 {
			d.errorf(ref.Rest.SourceRange(), "Invalid depends_on reference",
				"depends_on names whole objects, not their attributes. Write %s.", ref)
		}
	}
	return refs
}

// dependencies reads a depends_on that may also name attributes, as an output's may.
func (d *decoder) dependencies(content *hcl.BodyContent) []addr.Ref {
	var refs []addr.Ref
	for _, e := range d.list(content, "depends_on") {
		traversal, diags := hcl.AbsTraversalForExpr(d.unquoted(e, "references"))
		if !d.ok(diags) {
			continue
		}
		if ref, diags := addr.ParseRef(traversal); d.ok(diags) {
			refs = append(refs, ref)
		}
	}
	return refs
}
