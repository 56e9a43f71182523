package engine

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/lang/config"
)

// unmade marks the value of an instance that has no object until the apply makes one.
type unmade addr.Key

// checkSiblingReads refuses a provisioner that reads another instance of its own resource, which may not exist when it runs.
// The schedule waits only for a sibling that is named by a literal key, and cannot where two wait for each other.
func (p *managedPlanner) checkSiblingReads(b *eval.Block) bool {
	named := map[addr.Key]bool{}
	for _, link := range b.Node.Links {
		if link.Target == b.Node {
			named[link.Key] = true
		}
	}
	if len(named) == 0 || len(b.Keys) < 2 {
		return true
	}
	unknown := cty.UnknownVal(p.schemaOf(b.Node).Block.Type())
	isCreated := func(key addr.Key) bool {
		change := p.plan.Changes.Of(b.Addr().At(key).Current())
		return change != nil && change.Action.Creates()
	}
	scopeOf := b.ProvisionerContexts(func(key addr.Key) cty.Value {
		if isCreated(key) || p.stored.get(b.Addr().At(key).Current()) == nil {
			return unknown.Mark(unmade(key))
		}
		return unknown
	})
	for _, key := range b.Keys {
		for _, provisioner := range creationProvisioners(b.Node.Resource, isCreated(key)) {
			step, diags := p.evaluateProvisioner(provisioner, scopeOf(key, unknown))
			if diags.HasErrors() {
				continue
			}
			for _, other := range unmadeIn(step.marked) {
				isAwaited := named[other] && !named[key] && isCreated(other)
				if other != key && !isAwaited {
					return p.report(siblingRead(provisioner, b.Addr().At(key)))
				}
			}
		}
	}
	return true
}

// unmadeIn returns the keys of the instances on which the unknown parts of a value depend.
func unmadeIn(v cty.Value) []addr.Key {
	var keys []addr.Key
	for _, part := range cty.DeepValues(v) {
		for mark := range part.Marks() {
			if key, ok := mark.(unmade); ok && !part.IsWhollyKnown() {
				keys = append(keys, addr.Key(key))
			}
		}
	}
	return keys
}

func siblingRead(provisioner *config.Provisioner, at addr.Instance) diag.List {
	return diag.ErrorAt(provisioner.Range, "Cycle: a provisioner reads other instances of its own resource",
		"The provisioner of %s reads instances of %s that may not exist yet when it runs. Use self for its own object, "+
			"or move the provisioner to a terraform_data resource that follows them all.", at, at.Resource)
}
