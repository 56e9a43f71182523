package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"loam/providers/awstags/internal/tags"
)

// ModifyPlan plans the owned keys, so that taking or giving up a key is a change even if no tag differs.
func (s *set) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var m, prior model
	if resp.Diagnostics = req.Plan.Get(ctx, &m); !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	m.derive()
	resp.Diagnostics.Append(resp.Plan.Set(ctx, m)...)
	resp.Diagnostics.Append(s.takeover(ctx, m, prior)...)
}

// takeover names the keys that will go when a resource becomes exclusive. The state does not hold
// them yet, so the plan itself cannot.
func (s *set) takeover(ctx context.Context, m, prior model) (diags diag.Diagnostics) {
	before, claims := prior.claims(prior), m.claims(prior)
	onTarget := claims.Target.Exclusive && !before.Target.Exclusive && !m.Tags.IsUnknown()
	onVolumes := claims.Volumes.Exclusive && !before.Volumes.Exclusive && !m.VolumeTags.IsUnknown()
	if !onTarget && !onVolumes {
		return nil
	}
	own, volumes, err := s.look(ctx, m, claims)
	if err != nil {
		return nil // The target may be unknown or not exist yet. If the error lasts, the apply reports it.
	}
	warn := func(place string, claim tags.Claim, objects []tags.Map) {
		isOwned := func(key string) bool { return slices.Contains(claim.Owned, key) }
		keys := slices.DeleteFunc(claim.Diff(claim.Observe(objects)).Remove, isOwned)
		if len(keys) > 0 {
			diags.AddAttributeWarning(path.Root("exclusive"), "Other owners' tags will be removed from the "+place,
				fmt.Sprintf("These keys will go: %q. To keep one, add it to this resource.", keys))
		}
	}
	if onTarget {
		warn("target", claims.Target, own)
	}
	if onVolumes {
		warn("volumes", claims.Volumes, volumes)
	}
	return diags
}
