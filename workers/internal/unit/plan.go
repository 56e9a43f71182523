package unit

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/state/backend"
	"loam/workers/internal/wire"
)

// hearsay is a project.Estate that answers from what the unit was told, and notes what it was not.
// The conductor then holds its guesses against the truth, and has the root planned again if need be.
type hearsay struct {
	*unit
	wire.Heard
}

func (h hearsay) RootAt(place backend.Place) (name string, isPlanned bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	told, isTold := h.Places[place]
	if at, isNoted := slices.BinarySearch(h.result.Places, place); !isTold && !isNoted {
		h.result.Places = slices.Insert(h.result.Places, at, place)
	}
	return told.Name, told.IsPlanned
}

func (h hearsay) Await(_ context.Context, root string, reader hcl.Range) (*engine.Outlook, diag.List) {
	if told, isTold := h.Outlooks[root]; isTold {
		return told.Outlook, told.Diagnostics
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	byRoot := func(n wire.Need, root string) int { return strings.Compare(n.Root, root) }
	if at, isNoted := slices.BinarySearchFunc(h.result.Needs, root, byRoot); !isNoted {
		h.result.Needs = slices.Insert(h.result.Needs, at, wire.Need{Root: root, Reader: reader})
	}
	return nil, diag.Errorf("An upstream root has no plan", "This block reads root %s, which has yet to be planned.", root)
}

func (u *unit) lookBehind(ctx context.Context) diag.List {
	u.result.Moved = map[string][]string{}
	u.result.IsBehind = u.project.IsBehind(ctx, hearsay{u, *u.Behind}, u.root.BackendConfig, func(root string, moved []string) bool {
		u.result.Moved[root] = append(u.result.Moved[root], moved...)
		return false
	})
	return nil
}

func (u *unit) plan(ctx context.Context) diag.List {
	asked := u.Plan
	m, diags := u.project.Join(ctx, hearsay{u, asked.Heard}, u.root.BackendConfig, asked.Options.Mode)
	if diags == nil {
		diags = m.Remember(u.memory)
	}
	if diags != nil {
		return diags
	}
	u.listFiles()
	diags = m.Plan(ctx, engine.PlanRequest{Options: asked.Options, Unreviewed: asked.Unreviewed, After: asked.After})
	var more diag.List
	if u.result.Draft, more = m.Draft(); diags == nil && more == nil {
		u.result.Outlook, more = m.Outlook()
	}
	return append(diags, more...)
}
