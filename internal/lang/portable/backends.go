package portable

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/lang/config"
)

// backend returns the block that counts, or none. An override file's replaces any other.
func (m *module) backend() []item {
	all := selectAll(m.files, "terraform/backend *", "terraform/cloud")
	if len(all) > 0 && isInOverride(all[len(all)-1]) {
		return all[len(all)-1:]
	}
	return all
}

func computedBackendArguments(m *module) (found []finding) {
	for _, block := range m.backend() {
		_, own, _ := block.body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "workspaces"}}})
		found = append(found, computedIn(own)...)
		for _, nested := range selectIn(block.body, "workspaces") {
			found = append(found, computedIn(nested.body)...)
		}
	}
	return found
}

func computedIn(body hcl.Body) (found []finding) {
	attributes, _ := body.JustAttributes() // they come beside an error for any block
	for _, attribute := range attributes {
		if isComputed(item{expr: attribute.Expr}) {
			found = append(found, finding{attribute.Range, attribute.Name})
		}
	}
	return found
}

func lacksHostname(block item) bool { return selectIn(block.body, "hostname=") == nil }

// isObject is true for an object that is written out. In JSON too, a list is not one.
func isObject(argument item) bool {
	_, diags := hcl.ExprMap(argument.expr)
	return !diags.HasErrors()
}

// cloudStatesWithoutWorkspace finds the reads that leave the workspace to the cloud block's own name.
func cloudStatesWithoutWorkspace(m *module) (found []finding) {
	for address, r := range m.tree.Resources {
		if config.IsRemoteState(address) && selectIn(r.Body, "workspace=") == nil {
			for _, backend := range selectIn(r.Body, "backend=") {
				if stringOf(newConstants(m).value(backend.expr)) == "cloud" {
					found = append(found, finding{place: backend.place})
				}
			}
		}
	}
	return found
}

// backendArguments looks in the root's backend block, and in the config of each terraform_remote_state.
// A dot in a name leads into an object.
func backendArguments(kind, names string) finder {
	return func(m *module) (found []finding) {
		for name := range strings.FieldsSeq(names) {
			steps := strings.Split(name, ".")
			note := func(e hcl.Expression, steps []string) {
				for _, step := range steps {
					if e = member(m.writtenOut(e), step); e == nil {
						return
					}
				}
				found = append(found, finding{e.Range(), name})
			}
			for _, block := range m.backend() {
				if m.tree.Parent == nil && slices.Equal(block.labels, []string{kind}) {
					for _, argument := range selectIn(block.body, steps[0]+"=") {
						note(argument.expr, steps[1:])
					}
				}
			}
			for _, settings := range m.remoteStates(kind) {
				note(settings.expr, steps)
			}
		}
		return found
	}
}

// remoteStates returns the config arguments of the terraform_remote_state blocks that read one kind of backend.
func (m *module) remoteStates(kind string) (settings []item) {
	for address, r := range m.tree.Resources {
		if !config.IsRemoteState(address) {
			continue
		}
		for _, backend := range selectIn(r.Body, "backend=") {
			if stringOf(newConstants(m).value(backend.expr)) == kind {
				settings = append(settings, selectIn(r.Body, "config=")...)
			}
		}
	}
	return settings
}

// writtenOut returns a local's expression in place of a reference to it.
func (m *module) writtenOut(e hcl.Expression) hcl.Expression {
	if traversal, diags := hcl.AbsTraversalForExpr(e); !diags.HasErrors() && len(traversal) == 2 && traversal.RootName() == "local" {
		if local := m.tree.Locals[stepName(traversal[1])]; local != nil {
			return local.Expr
		}
	}
	return e
}
