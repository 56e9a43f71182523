package engine

import (
	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
)

// validateImports checks what is known of each import block before variables are.
// Where configuration is being generated, a target need not be declared.
func (r *run) validateImports(generating bool) {
	importers := map[addr.Instance]*config.Node{}
	for _, node := range r.graph.Root.Nodes {
		if node.Kind != config.ImportNode {
			continue
		}
		block, target := node.Import, r.graph.Resource(node.Import.Resource)
		if target == nil && block.ForEach != nil && !generating {
			r.report(diag.ErrorAt(block.To.Range(), "Configuration for import target does not exist",
				"The configuration has no %s. Declare it, or correct the address.", block.Resource))
		}
		b := r.evaluator.Block(node, addr.ModuleInstance{})
		if b == nil {
			continue
		}
		for _, key := range b.Keys {
			_, diags := importSource(b, key, true)
			at, unknown := importAddress(b, key)
			if target != nil && !unknown.HasErrors() {
				diags = append(diags, checkImportKey(block, target.Resource, at.Key)...)
				if first := importers[at]; first != nil && first != node && b.Known() {
					diags = append(diags, duplicateImport(node, at)...)
				} else if b.Known() {
					importers[at] = node
				}
			}
			if !r.report(diags) {
				break
			}
		}
	}
}

func checkImportKey(block *config.Import, target *config.Resource, key addr.Key) diag.List {
	want, remedy := addr.KeyNone, "has neither count nor for_each, so its address takes no key"
	if target.Count != nil {
		want, remedy = addr.KeyInt, "has count, so its address needs a number as its key"
	} else if target.ForEach != nil {
		want, remedy = addr.KeyString, "has for_each, so its address needs a string as its key"
	}
	if key.Kind == want {
		return nil
	}
	return diag.ErrorAt(block.To.Range(), "Invalid import 'to' expression", "%s %s.", target.Addr, remedy)
}
