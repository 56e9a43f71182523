package plugin

import (
	"context"
	"iter"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider"
	"loam/internal/provider/plugin/wire"
)

// List holds the provider to the limit, where there is one.
func (c *client) List(ctx context.Context, r provider.ListRequest) iter.Seq2[provider.Found, diag.List] {
	return func(yield func(provider.Found, diag.List) bool) {
		x := c.about(addr.List, r.Type)
		request := wire.ListResourceRequest{
			TypeName: r.Type, Config: x.encode(r.Config), IncludeResourceObject: r.IncludeResource, Limit: r.Limit,
		}
		x.resource = x.lookup(addr.Managed, r.Type)
		err, count := x.err, int64(0)
		if err == nil {
			err = stream(ctx, c.connection, "ListResource", &request, func(event *wire.ListResourceEvent) bool {
				found := provider.Found{DisplayName: event.DisplayName, Identity: x.decodeIdentity(event.Identity)}
				if r.IncludeResource && event.ResourceObject != nil {
					found.Value = x.decode(event.ResourceObject)
				}
				if !found.Identity.IsNull() {
					count++
				} else if len(event.Diagnostic) == 0 {
					x.fail("The provider %s listed an object without an identity. Report this bug in the provider.", c.provider)
				}
				return yield(found, x.done(event.Diagnostic)) && x.err == nil && (r.Limit <= 0 || count < r.Limit)
			})
		}
		if err != nil {
			yield(provider.Found{}, failed(err))
		}
	}
}
