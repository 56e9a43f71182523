package project

import (
	"context"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/state/store"
)

// Duplicates says what an apply does about a create that is in doubt, which may have left an object.
type Duplicates uint8

// Only a person can accept the risk: -auto-approve does not.
const (
	RefuseDuplicates Duplicates = iota
	AskAboutDuplicates
	AcceptDuplicates
)

// acceptDoubts lets a plan repeat a create that is in doubt only if a person accepts the risk.
func (r *run) acceptDoubts(ctx context.Context, planned *plan.Plan, duplicates Duplicates) diag.List {
	var blocking []store.Doubt
	var names []string
	for _, doubt := range r.store.Doubts() {
		repeats := func(c *plan.Change) bool {
			return c.Action.Creates() && (doubt.Blocks(c.Addr.Instance) || doubt.Blocks(c.Previous))
		}
		if duplicates == AcceptDuplicates || slices.ContainsFunc(planned.Changes.All(), repeats) {
			blocking, names = append(blocking, doubt), append(names, "  - "+r.Mask.Object(doubt.Addr).String())
		}
	}
	if len(blocking) == 0 {
		return nil
	}
	risk := "An earlier run may have created these objects without recording them:\n" + strings.Join(names, "\n")
	accepted := duplicates == AcceptDuplicates
	if duplicates == AskAboutDuplicates {
		accepted, _ = Confirm(ctx, r.Console, Question{Text: "Create them again, at the risk of duplicates?", Detail: risk}, "")
	}
	if !accepted {
		return diag.Errorf("A create is in doubt", "%s\n\nLook whether each exists. "+
			"Import those that do, and then apply with %s to create the others. Nothing has been changed.", risk, store.AcceptFlag)
	}
	return diag.FromError("Failed to save the state", r.store.Accept(blocking))
}

// endRefreshedDoubts ends the doubts about the updates and destroys of those instances that the applied plan has read.
func endRefreshedDoubts(stored *store.Store, planned *plan.Plan) diag.List {
	if planned.Refresh != plan.RefreshAll {
		return nil
	}
	return diag.FromError("Failed to save the state", stored.Refreshed(func(at addr.Instance) bool {
		return planned.IsComplete() || planned.Changes.Of(at.Current()) != nil
	}))
}
