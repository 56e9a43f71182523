package cli

import (
	"context"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/state/store"
)

// acceptDoubts lets a plan repeat a create that is in doubt only if a person accepts the risk. -auto-approve does not.
func (s *session) acceptDoubts(ctx context.Context, a *applying, stored *store.Store, planned *plan.Plan) diag.List {
	var blocking []store.Doubt
	var names []string
	for _, doubt := range stored.Doubts() {
		repeats := func(c *plan.Change) bool {
			return c.Action.Creates() && (doubt.Blocks(c.Addr.Instance) || doubt.Blocks(c.Previous))
		}
		if slices.ContainsFunc(planned.Changes.All(), repeats) {
			blocking, names = append(blocking, doubt), append(names, "  - "+s.mask.Object(doubt.Addr).String())
		} else if a.acceptDuplicates {
			blocking = append(blocking, doubt)
		}
	}
	if len(blocking) == 0 {
		return nil
	}
	if !a.acceptDuplicates {
		risk := "An earlier run may have created these objects without recording them:\n" + strings.Join(names, "\n")
		approved := false
		if !a.autoApprove {
			approved, _ = s.confirm(ctx, "Create them again, at the risk of duplicates?", risk, "")
		}
		if !approved {
			return diag.Errorf("A create is in doubt", "%s\n\nLook whether each exists. Import those that do, and then apply with %s to create the others. Nothing has been changed.", risk, store.AcceptFlag)
		}
	}
	return diag.FromError("Failed to save the state", stored.Accept(blocking))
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
