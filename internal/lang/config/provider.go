package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"loam/internal/addr"
)

var providerSchema = bodySchema("alias version for_each count depends_on source", "_", "lifecycle", "locals")

func (p LocalProvider) String() string {
	if p.Alias == "" {
		return p.Name
	}
	return p.Name + "." + p.Alias
}

// IsEmpty reports whether the block sets nothing. Old modules use such blocks to ask their caller for a configuration.
func (p *Provider) IsEmpty() bool {
	_, diags := p.Body.Content(&hcl.BodySchema{})
	return !diags.HasErrors() && p.ForEach == nil
}

func (d *decoder) provider(block *hcl.Block) {
	content, body := d.meta(block.Body, providerSchema)
	p := &Provider{
		LocalProvider: LocalProvider{Name: block.Labels[0]}, Body: body,
		ForEach: expression(content, "for_each"), Range: block.DefRange,
	}
	d.providerName(p.Name, block.DefRange)
	requirement := d.require(p.Name, p.Range)

	constant(d, content, "alias", &p.Alias)
	if alias := expression(content, "alias"); alias != nil && !isIdentifier(p.Alias) {
		d.errorf(alias.Range(), "Invalid provider configuration alias", identifierRule)
	}
	if p.ForEach != nil && p.Alias == "" {
		d.errorf(p.ForEach.Range(), `Alias required when using "for_each"`,
			"A default provider configuration has exactly one instance. Give this one an alias.")
	}
	if version := expression(content, "version"); version != nil {
		d.warnf(version.Range(), "Deprecated version argument", "A provider's version belongs in required_providers. Move it there.")
		d.constrain(requirement, version)
	}
	for _, name := range []string{"count", "depends_on", "source"} {
		if attribute := content.Attributes[name]; attribute != nil {
			d.errorf(attribute.NameRange, "Reserved name in provider block",
				"The language reserves the argument %q here. Remove it or, if the provider defines it, move it into a block of type \"_\".",
				name)
		}
	}
	d.reserved(content, "provider", "lifecycle", "locals")

	if first := d.module.Providers[p.LocalProvider]; first != nil {
		d.errorf(p.Range, "Duplicate provider configuration",
			"The configuration %s was already given at %s. Give each further one an alias of its own.", p.LocalProvider, first.Range)
		return
	}
	d.module.Providers[p.LocalProvider] = p
}

func (d *decoder) providerName(name string, place hcl.Range) {
	const summary = "Invalid provider local name"
	if !addr.ValidProviderName(name) {
		d.errorf(place, summary,
			"%q cannot name a provider. A local name holds only letters and digits, with single dashes between them.", name)
	} else if lower := strings.ToLower(name); lower != name {
		d.errorf(place, summary, "A provider's local name is in lower case. Write %q.", lower)
	}
}

// providerOf reads a block's provider argument. Without one, the type's first word names the provider.
func (d *decoder) providerOf(content *hcl.BodyContent, resourceType string) ProviderRef {
	if e := expression(content, "provider"); e != nil {
		return d.providerRef(e)
	}
	name, _, _ := strings.Cut(resourceType, "_")
	return ProviderRef{LocalProvider: LocalProvider{Name: name}}
}

// providerRef reads name, name.alias or name.alias[key].
func (d *decoder) providerRef(written hcl.Expression) ProviderRef {
	ref := ProviderRef{Range: written.Range()}
	e := d.native(d.unquoted(written, "references"))
	if e == nil {
		return ref
	}
	if index, ok := e.(*hclsyntax.IndexExpr); ok {
		e, ref.Key = index.Collection, index.Key
	}
	traversal, diags := hcl.AbsTraversalForExpr(e)
	if !diags.HasErrors() && ref.Key == nil {
		if index, ok := traversal[len(traversal)-1].(hcl.TraverseIndex); ok {
			traversal, ref.Key = traversal[:len(traversal)-1], &hclsyntax.LiteralValueExpr{Val: index.Key, SrcRange: index.SrcRange}
		}
	}
	name, ok := localProviderOf(traversal)
	if !ok || ref.Key != nil && name.Alias == "" {
		d.errorf(ref.Range, "Invalid provider configuration reference",
			"Write a provider's local name (aws), with its alias (aws.west) and, if that configuration has for_each, "+
				"a key (aws.by_region[each.key]).")
		return ref
	}
	d.providerName(name.Name, traversal[0].SourceRange())
	ref.LocalProvider = name
	return ref
}

func localProviderOf(traversal hcl.Traversal) (LocalProvider, bool) {
	switch len(traversal) {
	case 1:
		return LocalProvider{Name: traversal.RootName()}, true
	case 2:
		alias, ok := traversal[1].(hcl.TraverseAttr)
		return LocalProvider{traversal.RootName(), alias.Name}, ok
	default:
		return LocalProvider{}, false
	}
}
