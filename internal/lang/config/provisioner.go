package config

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
)

var (
	provisionerSchema = bodySchema("when on_failure", "_", "connection", "lifecycle")
	connectionSchema  = bodySchema("", "_")
)

// provisioners decodes the provisioner and connection blocks of a resource or removed block.
func (d *decoder) provisioners(content *hcl.BodyContent) []*Provisioner {
	shared := d.connection(content)
	var all []*Provisioner
	for _, block := range content.Blocks.OfType("provisioner") {
		all = append(all, d.provisioner(block, shared))
	}
	return all
}

func (d *decoder) connection(content *hcl.BodyContent) []hcl.Body {
	block := d.single(content, "connection", "Duplicate connection block")
	if block == nil {
		return nil
	}
	_, body := d.meta(block.Body, connectionSchema)
	return []hcl.Body{body}
}

func (d *decoder) provisioner(block *hcl.Block, shared []hcl.Body) *Provisioner {
	content, body := d.meta(block.Body, provisionerSchema)
	p := &Provisioner{
		Type:              block.Labels[0],
		Body:              body,
		Connections:       slices.Concat(shared, d.connection(content)),
		OnDestroy:         d.choice(content, "when", "create", "destroy"),
		ContinueOnFailure: d.choice(content, "on_failure", "fail", "continue"),
		Range:             block.DefRange,
	}
	if slices.Contains([]string{"chef", "habitat", "puppet", "salt-masterless"}, p.Type) {
		d.errorf(p.Range, fmt.Sprintf("The %q provisioner has been removed", p.Type),
			"It last existed in Terraform 0.14. Run the tool with remote-exec instead.")
	}
	d.reserved(content, "provisioner", "lifecycle")
	if p.OnDestroy {
		d.selfContained(body)
		for _, connection := range p.Connections {
			d.selfContained(connection)
		}
	}
	return p
}

// choice reads an argument that is one of two keywords, and reports whether it is the one that is not the default.
func (d *decoder) choice(content *hcl.BodyContent, name, usual, other string) bool {
	e := expression(content, name)
	if e == nil {
		return false
	}
	keyword := hcl.ExprAsKeyword(d.unquoted(e, "keywords"))
	if keyword != usual && keyword != other {
		d.errorf(e.Range(), fmt.Sprintf("Invalid %q keyword", name), "Write either %s or %s.", usual, other)
	}
	return keyword == other
}

// selfContained refuses references to anything that may be gone by the time a resource is destroyed.
func (d *decoder) selfContained(body hcl.Body) {
	refs, diags := BodyRefs(body)
	d.ok(diags)
	for _, ref := range refs {
		switch {
		case ref.Kind == addr.RefSelf, ref.Kind == addr.RefPath, ref.Kind == addr.RefTerraform:
		case ref.Kind == addr.RefCount && ref.Name == "index", ref.Kind == addr.RefEach && ref.Name == "key":
		default:
			d.errorf(ref.Range, "Invalid reference from destroy provisioner",
				"A destroy-time provisioner and its connection may use only self, count.index, each.key, path and terraform. "+
					"Store %s in one of the resource's attributes, and read it through self.", ref)
		}
	}
}
