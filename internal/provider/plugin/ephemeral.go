package plugin

import (
	"context"
	"time"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider"
	"loam/internal/provider/plugin/wire"
)

func (c *client) Open(ctx context.Context, typeName string, config cty.Value) (provider.Lease, diag.List) {
	x := c.about(addr.Ephemeral, typeName)
	var reply wire.OpenEphemeralResourceResponse
	request := &wire.OpenEphemeralResourceRequest{TypeName: typeName, Config: x.encode(config), ClientCapabilities: c.capabilities()}
	x.send(ctx, "OpenEphemeralResource", request, &reply)
	return provider.Lease{
		Value: x.decode(reply.Result), Private: reply.Private, RenewAt: instant(reply.RenewAt), Deferred: deferral(reply.Deferred),
	}, x.done(reply.Diagnostics)
}

func (c *client) Renew(ctx context.Context, typeName string, private []byte) (provider.Lease, diag.List) {
	x := c.about(addr.Ephemeral, typeName)
	var reply wire.RenewEphemeralResourceResponse
	x.send(ctx, "RenewEphemeralResource", &wire.RenewEphemeralResourceRequest{TypeName: typeName, Private: private}, &reply)
	return provider.Lease{Private: reply.Private, RenewAt: instant(reply.RenewAt)}, x.done(reply.Diagnostics)
}

func (c *client) Release(ctx context.Context, typeName string, private []byte) diag.List {
	x := c.about(addr.Ephemeral, typeName)
	var reply wire.CloseEphemeralResourceResponse
	x.send(ctx, "CloseEphemeralResource", &wire.CloseEphemeralResourceRequest{TypeName: typeName, Private: private}, &reply)
	return x.done(reply.Diagnostics)
}

func instant(t *wire.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return time.Unix(t.Seconds, int64(t.Nanos))
}
