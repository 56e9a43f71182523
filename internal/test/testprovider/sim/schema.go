package sim

import (
	"encoding/json"

	proto "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
)

type (
	attributes = []*proto.SchemaAttribute
	blocks     = []*proto.SchemaNestedBlock
)

// shape is a schema with the codec of its values.
type shape struct {
	*proto.Schema
	typ cty.Type
}

func newShape(a attributes, b blocks) shape {
	s := shape{Schema: &proto.Schema{Block: &proto.SchemaBlock{Attributes: a, BlockTypes: b}}}
	s.typ = must(ctyjson.UnmarshalType(must(json.Marshal(s.ValueType()))))
	return s
}

// must is for what fails only if the caller breaks the protocol. The server turns the panic into an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s shape) decode(v *proto.DynamicValue) cty.Value {
	return must(msgpack.Unmarshal(v.MsgPack, s.typ))
}

func (s shape) encode(v cty.Value) *proto.DynamicValue {
	return &proto.DynamicValue{MsgPack: must(msgpack.Marshal(v, s.typ))}
}

type shapes struct{ provider, meta, item, lookup, token, ping shape }

func newShapes() shapes {
	text, number := tftypes.String, tftypes.Number
	name := &proto.SchemaAttribute{Name: "name", Type: text, Required: true}
	note := &proto.SchemaAttribute{Name: "note", Type: text, Optional: true}
	secret := &proto.SchemaAttribute{Name: "secret", Type: text, Optional: true, Sensitive: true}
	token := &proto.SchemaAttribute{Name: "token", Type: text, Computed: true, Sensitive: true}
	zone := &proto.SchemaAttribute{Name: "zone", Type: text, Optional: true, Computed: true}
	key := &proto.SchemaAttribute{Name: "key_wo", Type: text, Optional: true, WriteOnly: true}
	block := func(name string, nesting proto.SchemaNestedBlockNestingMode, a attributes,
		b ...*proto.SchemaNestedBlock) *proto.SchemaNestedBlock {
		return &proto.SchemaNestedBlock{TypeName: name, Nesting: nesting, Block: &proto.SchemaBlock{Attributes: a, BlockTypes: b}}
	}
	nested := func(name string, nesting proto.SchemaObjectNestingMode) *proto.SchemaAttribute {
		object := &proto.SchemaObject{Nesting: nesting, Attributes: attributes{note, secret, zone}}
		return &proto.SchemaAttribute{Name: name, Optional: true, NestedType: object}
	}
	match := block("match", proto.SchemaNestedBlockNestingModeSet, attributes{note})
	rule := block("rule", proto.SchemaNestedBlockNestingModeList, attributes{note, secret, zone}, match)
	return shapes{
		provider: newShape(attributes{{Name: "region", Type: text, Optional: true}, secret}, nil),
		meta:     newShape(attributes{note}, nil),
		item: newShape(attributes{
			name, note, secret, token, zone, key,
			{Name: "id", Type: text, Computed: true},
			{Name: "serial", Type: number, Computed: true},
			{Name: "size", Type: number, Optional: true},
			{Name: "tags", Type: tftypes.Map{ElementType: text}, Optional: true},
			{Name: "links", Type: tftypes.List{ElementType: text}, Optional: true},
			{Name: "groups", Type: tftypes.Set{ElementType: text}, Optional: true},
			nested("settings", proto.SchemaObjectNestingModeSingle),
			nested("peers", proto.SchemaObjectNestingModeList),
			nested("routes", proto.SchemaObjectNestingModeMap),
		}, blocks{
			rule,
			block("grant", proto.SchemaNestedBlockNestingModeSet, attributes{note, secret}),
			block("limits", proto.SchemaNestedBlockNestingModeSingle, attributes{note, zone}),
		}),
		lookup: newShape(attributes{name, note, token, zone, {Name: "id", Type: text, Computed: true}}, blocks{rule}),
		token:  newShape(attributes{name, note, {Name: "token", Type: text, Computed: true}}, nil),
		ping:   newShape(attributes{name, note}, nil),
	}
}
