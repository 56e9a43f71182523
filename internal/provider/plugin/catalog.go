package plugin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"

	"loam/internal/addr"
	"loam/internal/provider/plugin/wire"
	"loam/internal/provider/schema"
)

// rawSchema is the replies to GetProviderSchema and GetResourceIdentitySchemas, as they came.
type rawSchema struct{ types, identities []byte }

func fetchSchema(ctx context.Context, conn *connection) (rawSchema, error) {
	var types, identities wire.Raw
	if err := conn.call(ctx, "GetProviderSchema", &wire.Empty{}, &types); err != nil {
		return rawSchema{}, err
	}
	err := conn.call(ctx, "GetResourceIdentitySchemas", &wire.Empty{}, &identities)
	if e, ok := errors.AsType[*callError](err); ok && e.code == codes.Unimplemented {
		err = nil
	}
	return rawSchema{types.XXX_unrecognized, identities.XXX_unrecognized}, err
}

func unmarshal(data []byte, into message) error {
	return proto.Unmarshal(data, protoadapt.MessageV2Of(into))
}

// decode leaves the types for later.
func (raw rawSchema) decode() (*schema.Provider, error) {
	var types wire.GetProviderSchemaResponse
	var identities wire.GetResourceIdentitySchemasResponse
	if err := errors.Join(unmarshal(raw.types, &types), unmarshal(raw.identities, &identities)); err != nil {
		return nil, err
	}
	if diags := diagnostics(slices.Concat(types.Diagnostics, identities.Diagnostics)); diags.HasErrors() {
		var errs []error
		for _, d := range diags {
			errs = append(errs, errors.New(d.Summary+": "+d.Detail))
		}
		return nil, errors.Join(errs...)
	}

	var r schemaReader
	p := &schema.Provider{
		Config:    r.resource(types.Provider).Block,
		Functions: map[string]*schema.Function{},
		Types: &catalog{identities: identities.IdentitySchemas, encoded: [...]map[string][]byte{
			addr.Managed:   types.ResourceSchemas,
			addr.Data:      types.DataSourceSchemas,
			addr.Ephemeral: types.EphemeralResourceSchemas,
			addr.List:      types.ListResourceSchemas,
			addr.Action:    types.ActionSchemas,
		}},
	}
	if types.ProviderMeta != nil && types.ProviderMeta.Block != nil {
		p.Meta = r.block(types.ProviderMeta.Block)
	}
	for name, function := range types.Functions {
		p.Functions[name] = r.function(function)
	}
	if c := types.ServerCapabilities; c != nil {
		p.Capabilities = schema.Capabilities{
			PlanDestroy:    c.PlanDestroy,
			MoveState:      c.MoveResourceState,
			GenerateConfig: c.GenerateResourceConfig,
			SchemaOptional: c.GetProviderSchemaOptional,
		}
	}
	return p, r.err
}

// catalog decodes each type when it is first used: a configuration needs a few of the thousands.
type catalog struct {
	encoded    [addr.Action + 1]map[string][]byte
	identities map[string][]byte
	decoded    [addr.Action + 1]sync.Map // name → func() *schema.Resource
}

func (c *catalog) Names(mode addr.Mode) []string { return slices.Sorted(maps.Keys(c.encoded[mode])) }

func (c *catalog) Lookup(mode addr.Mode, name string) *schema.Resource {
	get, ok := c.decoded[mode].Load(name)
	if !ok {
		get, _ = c.decoded[mode].LoadOrStore(name, sync.OnceValue(func() *schema.Resource { return c.decode(mode, name) }))
	}
	return get.(func() *schema.Resource)()
}

// decode treats a type whose schema makes no sense as one that the provider lacks.
func (c *catalog) decode(mode addr.Mode, name string) *schema.Resource {
	data, ok := c.encoded[mode][name]
	if !ok {
		return nil
	}
	var r schemaReader
	action := wire.ActionSchema{Schema: &wire.Schema{}}
	if mode == addr.Action {
		r.note(unmarshal(data, &action))
	} else {
		r.note(unmarshal(data, action.Schema))
	}
	resource := r.resource(action.Schema)
	if data, ok := c.identities[name]; ok && mode == addr.Managed {
		var identity wire.ResourceIdentitySchema
		r.note(unmarshal(data, &identity))
		resource.Identity, resource.IdentityVersion = r.identity(&identity), identity.Version
	}
	if r.err != nil {
		return nil
	}
	return resource
}
