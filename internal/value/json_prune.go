package value

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
)

// DropExtraJSON takes the attributes that ty lacks out of JSON. All else, numbers above all, keeps its text.
// What does not have the type's shape is left as it is, and so is all inside a dynamic type.
func DropExtraJSON(data []byte, ty cty.Type) []byte {
	if !json.Valid(data) {
		return data
	}
	p := pruner{decoder: decoder{rest: data}, encoder: encoder{out: make([]byte, 0, len(data))}}
	p.copy(ty)
	if !p.dropped {
		return data
	}
	return p.out
}

type pruner struct {
	decoder
	encoder
	dropped bool
}

func (p *pruner) copy(ty cty.Type) {
	switch {
	case (ty.IsObjectType() || ty.IsMapType()) && p.accept('{'):
		for p.write("{"); !p.accept('}'); {
			p.member(ty)
		}
		p.end('}')
	case (ty.IsListType() || ty.IsSetType()) && p.accept('['):
		for p.write("["); !p.accept(']'); p.write(",") {
			p.copy(ty.ElementType())
		}
		p.end(']')
	default:
		p.out = append(p.out, p.raw()...)
	}
}

func (p *pruner) member(parent cty.Type) {
	name := p.decoder.text()
	var ty cty.Type
	if parent.IsMapType() {
		ty = parent.ElementType()
	} else {
		ty = parent.AttributeTypes()[name]
	}
	if ty == cty.NilType {
		p.raw()
		p.dropped = true
		return
	}
	p.encoder.text(name)
	p.write(":")
	p.copy(ty)
	p.write(",")
}
