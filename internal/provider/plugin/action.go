package plugin

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider/plugin/wire"
)

// PlanAction ignores a deferral: an action's plan holds nothing, and by its turn the provider has its whole configuration.
func (c *client) PlanAction(ctx context.Context, typeName string, config cty.Value) diag.List {
	x := c.about(addr.Action, typeName)
	var reply wire.PlanActionResponse
	request := &wire.PlanActionRequest{ActionType: typeName, Config: x.encode(config), ClientCapabilities: c.capabilities()}
	x.send(ctx, "PlanAction", request, &reply)
	return x.done(reply.Diagnostics)
}

func (c *client) Invoke(ctx context.Context, typeName string, config cty.Value, progress func(message string)) diag.List {
	x := c.about(addr.Action, typeName)
	request := wire.InvokeActionRequest{ActionType: typeName, Config: x.encode(config), ClientCapabilities: c.capabilities()}
	var completed *wire.InvokeActionEventCompleted
	if x.err == nil {
		x.err = stream(context.WithoutCancel(ctx), c.connection, "InvokeAction", &request, func(event *wire.InvokeActionEvent) bool {
			if event.Progress != nil {
				progress(event.Progress.Message)
			}
			completed = event.Completed
			return completed == nil
		})
	}
	if completed == nil {
		x.fail("The provider %s did not say whether the action was completed.", c.provider)
		return x.done(nil)
	}
	return x.done(completed.Diagnostics)
}
