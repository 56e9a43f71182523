package engine

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/provider"
)

// patient lets a provider defer only where planning fails without that. Each call is first made as the reference
// tools make it. One that fails is made again with leave to defer, and that answer counts only if it is a deferral.
type patient struct {
	provider.Client
	interrupt context.Context
	// deferring returns the client that has leave to defer, or nil.
	deferring func() provider.Client
	// unknown says that part of the provider's configuration is not known. Where all is known only
	// Plan is tried again: it has no effects, and it is where a provider finds that a prerequisite is absent.
	unknown bool
}

func (p patient) Plan(ctx context.Context, r provider.PlanRequest) (provider.Reply, diag.List) {
	return patiently(p, true, replyDefers, func(c provider.Client) (provider.Reply, diag.List) { return c.Plan(ctx, r) })
}

func (p patient) Read(ctx context.Context, r provider.ReadRequest) (provider.Reply, diag.List) {
	return patiently(p, p.unknown, replyDefers, func(c provider.Client) (provider.Reply, diag.List) { return c.Read(ctx, r) })
}

func (p patient) ReadData(ctx context.Context, r provider.DataRequest) (provider.Reply, diag.List) {
	return patiently(p, p.unknown, replyDefers, func(c provider.Client) (provider.Reply, diag.List) { return c.ReadData(ctx, r) })
}

func (p patient) Import(ctx context.Context, r provider.ImportRequest) ([]provider.Imported, diag.List) {
	defers := func(found []provider.Imported) bool {
		return slices.ContainsFunc(found, func(o provider.Imported) bool { return o.Deferred != provider.NotDeferred })
	}
	return patiently(p, p.unknown, defers, func(c provider.Client) ([]provider.Imported, diag.List) { return c.Import(ctx, r) })
}

func (p patient) Open(ctx context.Context, typeName string, config cty.Value) (provider.Lease, diag.List) {
	defers := func(lease provider.Lease) bool { return lease.Deferred != provider.NotDeferred }
	isSecond := false
	return patiently(p, p.unknown, defers, func(c provider.Client) (provider.Lease, diag.List) {
		lease, diags := c.Open(ctx, typeName, config)
		if isSecond && !diags.HasErrors() && !defers(lease) { // it will not be used
			c.Release(ctx, typeName, lease.Private)
		}
		isSecond = true
		return lease, diags
	})
}

func replyDefers(reply provider.Reply) bool { return reply.Deferred != provider.NotDeferred }

func patiently[T any](p patient, retries bool, defers func(T) bool, call func(provider.Client) (T, diag.List)) (T, diag.List) {
	first, diags := call(p.Client)
	if !diags.HasErrors() || !retries || p.interrupt.Err() != nil {
		return first, diags
	}
	client := p.deferring()
	if client == nil {
		return first, diags
	}
	second, more := call(client)
	if more.HasErrors() || !defers(second) {
		return first, diags
	}
	return second, more
}
