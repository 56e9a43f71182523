package lifecycle

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/provider"
	"loam/internal/value"
)

// Refresh reads an object again; the result is no object where it is gone. Beside errors or a deferral it is prior.
func (r Resource) Refresh(ctx context.Context, prior Object) (Object, provider.Deferral, diag.List) {
	if !prior.Exists() {
		return prior, provider.NotDeferred, nil
	}
	sent, marks := r.wire(prior)
	reply, diags := r.Client.Read(ctx, provider.ReadRequest{Type: r.Addr.Type, Prior: sent, Meta: r.meta()})
	diags = r.redact(diags, prior.Value)
	if diags.HasErrors() || reply.Deferred != provider.NotDeferred {
		return prior, reply.Deferred, diags
	}
	if reply.Value != cty.NilVal && reply.Value.RawEquals(sent.Value) {
		identity, more := r.acceptIdentity(reply.Identity)
		if !more.HasErrors() {
			prior.Private, prior.Identity = reply.Private, identity
		}
		return prior, provider.NotDeferred, append(diags, more...)
	}
	object, more := r.received(reply.Object, marks, prior.Tainted)
	if more.HasErrors() {
		object = prior
	}
	return object, provider.NotDeferred, append(diags, more...)
}

// Import finds an existing object and reads it. One that does not exist is an error.
func (r Resource) Import(ctx context.Context, target plan.Importing) (Object, provider.Deferral, diag.List) {
	request, diags := r.importRequest(target)
	if diags.HasErrors() {
		return Object{}, provider.NotDeferred, diags
	}
	found, diags := r.Client.Import(ctx, request)
	if diags.HasErrors() {
		return Object{}, provider.NotDeferred, diags
	}
	i := slices.IndexFunc(found, func(o provider.Imported) bool { return o.Deferred != provider.NotDeferred })
	if i >= 0 {
		return Object{}, found[i].Deferred, diags
	}
	object, more := r.imported(found)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return Object{}, provider.NotDeferred, diags
	}
	object, deferred, more := r.Refresh(ctx, object)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return Object{}, deferred, diags
	}
	if !object.Exists() {
		diags = append(diags, diag.Errorf("Cannot import non-existent remote object",
			"The provider finds nothing to import to %s. Check the id or identity, and that the provider is set to "+
				"the right account and region. If the object is yet to be made, drop the import.", r.Addr)...)
	}
	return object, deferred, diags
}

func (r Resource) importRequest(target plan.Importing) (provider.ImportRequest, diag.List) {
	request := provider.ImportRequest{Type: r.Addr.Type, ID: target.ID}
	if !present(target.Identity) {
		return request, nil
	}
	const summary = "Invalid import identity"
	if r.Schema.Identity == nil {
		return request, diag.Errorf(summary, "The resource type %q has no identity. Import %s by its id.", r.Addr.Type, r.Addr)
	}
	plain, _ := value.Unmark(target.Identity)
	var err error
	request.Identity, err = r.Schema.Identity.Coerce(plain)
	if err != nil {
		return request, diag.Errorf(summary,
			"The identity for %s does not match the provider's identity schema: %s.", r.Addr, value.ErrorText(err))
	}
	return request, nil
}

// imported picks the resource's own object. Old providers also return related objects of other types.
func (r Resource) imported(found []provider.Imported) (Object, diag.List) {
	var own []provider.Object
	var diags diag.List
	for _, candidate := range found {
		if candidate.Type == r.Addr.Type || len(found) == 1 {
			own = append(own, candidate.Object)
		} else {
			diags = append(diags, diag.Warnf("Related object not imported",
				"The provider also returned a %s when importing %s. Import it separately to manage it.", candidate.Type, r.Addr)...)
		}
	}
	if len(own) == 0 {
		return Object{}, diag.Errorf("Import returned no resources",
			"The provider found nothing to import to %s. Check the id or identity.", r.Addr)
	} else if len(own) > 1 {
		return Object{}, diag.Errorf("Multiple import states not supported",
			"The provider found %d objects to import to %s. Give an id or identity that names one.", len(own), r.Addr)
	}
	object, more := r.received(own[0], value.Marks{}, false)
	return object, append(diags, more...)
}

// ReadData validates a data source's configuration, which is wholly known, and reads it.
func (r Resource) ReadData(ctx context.Context, config cty.Value) (Object, provider.Deferral, diag.List) {
	plain, marks := value.Unmark(config)
	diags := r.validate(ctx, config, plain, marks)
	if diags.HasErrors() {
		return Object{}, provider.NotDeferred, diags
	}
	reply, more := r.Client.ReadData(ctx, provider.DataRequest{Type: r.Addr.Type, Config: plain, Meta: r.meta()})
	diags = append(diags, r.redact(more, config)...)
	if diags.HasErrors() {
		return Object{}, provider.NotDeferred, diags
	} else if reply.Deferred != provider.NotDeferred {
		return Object{Value: r.PlanRead(config)}, reply.Deferred, diags
	} else if !present(reply.Value) {
		return Object{}, provider.NotDeferred, append(diags, r.bug("Provider produced null object",
			"read %s and returned nothing", r.Addr)...)
	}
	const invalid = "Provider produced invalid object"
	result, own := value.Unmark(reply.Value) // terraform_remote_state hides sensitive outputs
	result, more = r.accept(invalid, result)
	if !more.HasErrors() && !result.IsWhollyKnown() {
		more = r.bug(invalid, "read %s and left parts of it unknown", r.Addr)
	}
	if more.HasErrors() {
		return Object{}, provider.NotDeferred, append(diags, more...)
	}
	return Object{Value: r.mark(result, marks.With(own))}, provider.NotDeferred, diags
}

// PlanRead returns what is known of a value before its provider is asked: the configuration, with unknown results.
func (r Resource) PlanRead(config cty.Value) cty.Value {
	plain, marks := value.Unmark(config)
	return r.mark(r.Schema.Block.WithoutWriteOnly(withUnknownResults(r.Schema.Block, plain)), marks)
}
