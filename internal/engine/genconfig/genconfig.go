// Package genconfig writes configuration for objects that are imported or found by a query.
package genconfig

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/lifecycle"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

// Resource returns a resource block for an object, and the value that the block evaluates to.
// provider is a reference such as "aws.west", or empty for the default.
//
// Secrets are left null. What the provider still rejects once no optional argument
// can be blamed comes back as warnings, since a person can finish the block.
func Resource(ctx context.Context, r lifecycle.Resource, provider string, state cty.Value) (string, cty.Value, diag.List) {
	block := r.Schema.Block
	plain, marks := value.Unmark(state)
	config, diags := r.Client.GenerateConfig(ctx, r.Addr.Type, plain)
	if diags.HasErrors() {
		return "", cty.NilVal, diags
	}
	if config == cty.NilVal || config.IsNull() {
		config = rewrite(block, nil, plain, fromState)
	}
	// The schema's marks cover whole sets, where only the flagged attributes need to be left out.
	marks.Sensitive = slices.DeleteFunc(marks.Sensitive, value.NewPathSet(block.SensitivePaths(plain)).Has)
	withheld := map[string]bool{}
	config = rewrite(block, nil, marks.Apply(config), func(a argument) cty.Value {
		if a.Sensitive || a.Nested == nil && value.HasSecret(a.value) || a.value.IsMarked() {
			withheld[a.name()] = true
			return a.null()
		} else if a.WriteOnly || a.ReadOnly() {
			return a.null()
		}
		return a.value
	})
	config, _ = value.Unmark(config)
	config, rejected := makeValid(block, config, func(candidate cty.Value) diag.List { return errorsOf(r.Validate(ctx, candidate)) })
	config = respellJSON(ctx, r, state, config)

	w := writer{withheld: withheld}
	w.printf("resource %q %q {\n", r.Addr.Type, r.Addr.Name)
	if provider != "" {
		w.printf("provider = %s\n", provider)
	}
	w.body(block, nil, config)
	w.printf("}")
	return string(hclwrite.Format(w.Bytes())), config, append(diags, diag.AsWarnings(rejected)...)
}

// fromState drops what the state holds but a configuration should not.
func fromState(a argument) cty.Value {
	legacyID := len(a.path) == 1 && a.path[0] == "id" && a.Optional && a.Computed
	unsetText := a.Optional && a.value.RawEquals(cty.StringVal("")) // the legacy SDK stores no null strings
	if legacyID || unsetText || a.Deprecated && !a.Required {
		return a.null()
	}
	return a.value
}

func errorsOf(diags diag.List) diag.List {
	var errs diag.List
	for _, d := range diags {
		if (diag.List{d}).HasErrors() {
			errs = append(errs, d)
		}
	}
	return errs
}

// Import returns an import block. provider is as for Resource.
func Import(to addr.Instance, provider string, identity cty.Value) string {
	var w writer
	w.printf("import {\nto = %s\n", to)
	if provider != "" {
		w.printf("provider = %s\n", provider)
	}
	if identity != cty.NilVal && !identity.IsNull() {
		plain, _ := value.Unmark(identity)
		w.printf("identity = %s\n", tokens(plain).Bytes())
	}
	w.printf("}")
	return string(hclwrite.Format(w.Bytes()))
}

// argument is an attribute's value somewhere in a configuration.
type argument struct {
	*schema.Attribute
	path  names
	value cty.Value
}

func (a argument) name() string    { return a.path.String() }
func (a argument) null() cty.Value { return cty.NullVal(a.ValueType()) }

// rewrite replaces each attribute of v, outermost first. The attributes of a block that is secret as a whole come with its marks.
func rewrite(b *schema.Block, at names, v cty.Value, replace func(argument) cty.Value) cty.Value {
	if v.IsNull() || !v.IsKnown() {
		return v
	}
	attributes := make(map[string]cty.Value, len(b.Attributes)+len(b.Blocks))
	inside := func(name string, n *schema.Nested, objects cty.Value) cty.Value {
		objects, marks := objects.Unmark()
		return n.Map(objects, func(_, object cty.Value) cty.Value {
			return rewrite(n.Block, at.child(name), object.WithMarks(marks), replace)
		})
	}
	for _, name := range b.AttributeNames() {
		attribute := b.Attributes[name]
		attributes[name] = replace(argument{attribute, at.child(name), v.GetAttr(name)})
		if nested := attribute.Objects(); nested != nil {
			attributes[name] = inside(name, nested, attributes[name])
		}
	}
	for name, nested := range b.Blocks {
		attributes[name] = inside(name, nested, v.GetAttr(name))
	}
	return cty.ObjectVal(attributes)
}
