package diag

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Context is the Extra of a diagnostic that concerns an object.
type Context struct {
	Address string   // printed as "with ADDRESS,"
	Path    cty.Path // the attribute that a provider blames
	Wrapped any      // the Extra that HCL had set
}

// UnwrapDiagnosticExtra lets hcl.DiagnosticExtra find the wrapped value.
func (c Context) UnwrapDiagnosticExtra() any { return c.Wrapped }

// ContextOf returns the diagnostic's context, which may be empty.
func ContextOf(d *hcl.Diagnostic) Context {
	if context, ok := d.Extra.(Context); ok {
		return context
	}
	return Context{Wrapped: d.Extra}
}

// About names the object that the diagnostics concern.
func About(address string, list List) List {
	return edit(list, func(d *hcl.Diagnostic) {
		context := ContextOf(d)
		context.Address = cmp.Or(context.Address, address)
		d.Extra = context
	})
}

// InBody places each diagnostic that has no place at the argument that its path names, or else at block.
func InBody(body hcl.Body, block hcl.Range, list List) List {
	return edit(list, func(d *hcl.Diagnostic) {
		if d.Subject == nil {
			d.Subject = Locate(body, block, ContextOf(d).Path).Ptr()
		}
	})
}

// Locate follows the path as far as the block's body spells it out.
func Locate(body hcl.Body, block hcl.Range, path cty.Path) hcl.Range {
	return *cmp.Or(locate(body, path), &block)
}

func locate(body hcl.Body, path cty.Path) *hcl.Range {
	if len(path) == 0 {
		return nil
	}
	step, ok := path[0].(cty.GetAttrStep)
	if !ok {
		return nil
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: step.Name}}})
	if attribute := content.Attributes[step.Name]; attribute != nil {
		return attribute.Expr.Range().Ptr()
	}
	content, _, _ = body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: step.Name}}})
	index, rest := 0, path[1:]
	if len(rest) > 0 {
		if next, isIndex := rest[0].(cty.IndexStep); isIndex {
			rest = rest[1:]
			if next.Key.Type() == cty.Number && next.Key.IsKnown() {
				position, _ := next.Key.AsBigFloat().Int64()
				index = int(position)
			}
		}
	}
	if index < 0 || index >= len(content.Blocks) {
		return nil
	}
	return cmp.Or(locate(content.Blocks[index].Body, rest), &content.Blocks[index].DefRange)
}

// Tidy puts warnings before errors, sorts each by place, and drops repeats.
func Tidy(list List) List {
	compare := func(a, b *hcl.Diagnostic) int {
		return cmp.Or(
			cmp.Compare(b.Severity, a.Severity),
			cmp.Compare(place(a).Filename, place(b).Filename),
			cmp.Compare(place(a).Start.Byte, place(b).Start.Byte),
			cmp.Compare(ContextOf(a).Address, ContextOf(b).Address),
			cmp.Compare(a.Summary, b.Summary),
			cmp.Compare(a.Detail, b.Detail),
		)
	}
	sorted := slices.SortedStableFunc(slices.Values(list), compare)
	return Distinct(sorted)
}

// Distinct keeps the first of each diagnostic that is repeated, and the order.
func Distinct(list List) List {
	type identity struct {
		severity                       hcl.DiagnosticSeverity
		file, address, summary, detail string
		offset                         int
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(slices.Clone(list), func(d *hcl.Diagnostic) bool {
		id := identity{d.Severity, place(d).Filename, ContextOf(d).Address, d.Summary, d.Detail, place(d).Start.Byte}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

func place(d *hcl.Diagnostic) hcl.Range { return *cmp.Or(d.Subject, &hcl.Range{}) }
