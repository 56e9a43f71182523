package config

import (
	"cmp"
	"maps"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/diag"
	release "loam/internal/version"
)

var settingsSchema = bodySchema("required_version experiments language",
	"backend type", "cloud", "encryption", "required_providers", "provider_meta provider")

// settings decodes the terraform blocks. Each override file replaces the settings that it has.
func (d *decoder) settings(primary hcl.Blocks, overrides []hcl.Blocks) {
	m := d.module
	for i, blocks := range append([]hcl.Blocks{primary}, overrides...) {
		nested, versions := d.gatherSettings(blocks)
		if len(versions) > 0 {
			m.unsupported = nil
		}
		for _, required := range versions {
			m.unsupported = append(m.unsupported, d.requiredVersion(required)...)
		}
		m.Backend = cmp.Or(d.backend(nested), m.Backend)
		if block := d.single(nested, "encryption", "Duplicate encryption configuration"); block != nil {
			if m.Encryption != nil {
				block = withBody(block, overriddenBody{base: m.Encryption.Body, override: block.Body})
			}
			m.Encryption = block
		}
		if i == 0 {
			d.single(nested, "required_providers", "Duplicate required providers configuration")
		}
		for _, block := range nested.Blocks.OfType("required_providers") {
			d.requiredProviders(block)
		}
		maps.Copy(m.ProviderMetas, d.providerMetas(nested))
	}
}

// gatherSettings returns the nested blocks and the required_version arguments of all terraform blocks.
func (d *decoder) gatherSettings(blocks hcl.Blocks) (nested *hcl.BodyContent, versions []*hcl.Attribute) {
	nested = &hcl.BodyContent{}
	for _, block := range blocks.OfType("terraform") {
		content := d.content(block.Body, settingsSchema)
		nested.Blocks = append(nested.Blocks, content.Blocks...)
		if required := content.Attributes["required_version"]; required != nil {
			versions = append(versions, required)
		}
		if edition := expression(content, "language"); edition != nil && hcl.ExprAsKeyword(edition) != "TF2021" {
			d.errorf(edition.Range(), "Unsupported language edition", "The only edition of the language is TF2021, written without quotes.")
		}
		for _, experiment := range d.list(content, "experiments") {
			d.errorf(experiment.Range(), "Module uses experimental features",
				"Loam has no language experiments, so %q cannot be switched on. "+
					"If the feature has been released since, remove it from this list.", hcl.ExprAsKeyword(experiment))
		}
	}
	return nested, versions
}

// requiredVersion returns the error for a constraint that is well-formed but not met.
func (d *decoder) requiredVersion(attribute *hcl.Attribute) diag.List {
	text, constraints := d.constraints(attribute.Expr)
	admits := func(number string) bool { return constraints.Check(version.Must(version.NewVersion(number))) }
	if admits(release.Terraform) || admits(release.OpenTofu) {
		return nil
	}
	return diag.ErrorAt(attribute.Range, "Unsupported Terraform Core version",
		"This module requires version %q. Loam speaks the languages of Terraform %s and OpenTofu %s, and neither meets that. "+
			"Change the constraint if the module works with one of them.",
		text, release.Terraform, release.OpenTofu)
}

// constraints reads a literal version constraint. Null, or an error, gives none.
func (d *decoder) constraints(e hcl.Expression) (string, version.Constraints) {
	v, diags := e.Value(nil)
	if !d.ok(diags) || v.IsNull() || !v.IsKnown() {
		return "", nil
	}
	if v, err := convert.Convert(v, cty.String); err == nil {
		if constraints, err := version.NewConstraint(v.AsString()); err == nil {
			return v.AsString(), constraints
		}
	}
	d.errorf(e.Range(), "Invalid version constraint", constraintRule)
	return "", nil
}

const constraintRule = `A version constraint is a string such as "1.2.3", "~> 1.2" or ">= 1.2, < 2.0".`

func (d *decoder) backend(nested *hcl.BodyContent) *hcl.Block {
	backend := d.single(nested, "backend", "Duplicate 'backend' configuration block")
	cloud := d.single(nested, "cloud", "Duplicate HCP Terraform configurations")
	if backend != nil && cloud != nil {
		d.errorf(backend.DefRange, "Both a backend and a cloud block",
			"A state is kept in one place. Remove either this block or the cloud block at %s.", cloud.DefRange)
	}
	return cmp.Or(backend, cloud)
}

func (d *decoder) providerMetas(nested *hcl.BodyContent) map[string]*hcl.Block {
	metas := map[string]*hcl.Block{}
	for _, block := range nested.Blocks.OfType("provider_meta") {
		name := block.Labels[0]
		d.providerName(name, block.DefRange)
		if first := metas[name]; first != nil {
			d.duplicate(block.DefRange, first.DefRange, "Duplicate provider_meta block", "The provider_meta of "+name)
		}
		metas[name] = block
		attributes, diags := block.Body.JustAttributes()
		d.ok(diags)
		for _, attribute := range attributes {
			_, diags := attribute.Expr.Value(nil)
			d.ok(diags)
		}
	}
	return metas
}
