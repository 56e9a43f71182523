package value

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// MarshalJSON gives the bytes of cty's json.Marshal, to which it leaves conversions and errors.
func MarshalJSON(v cty.Value, ty cty.Type) ([]byte, error) {
	if v.Type().TestConformance(ty) == nil {
		e := encoder{out: make([]byte, 0, 256)}
		e.value(v, ty)
		if !e.declined {
			return e.out, nil
		}
	}
	return ctyjson.Marshal(v, ty)
}

type encoder struct {
	out      []byte
	declined bool
}

func (e *encoder) write(s string) { e.out = append(e.out, s...) }

// end closes an array or object, each of whose members was followed by a comma.
func (e *encoder) end(bracket byte) {
	if last := len(e.out) - 1; e.out[last] == ',' {
		e.out = e.out[:last]
	}
	e.out = append(e.out, bracket)
}

func (e *encoder) value(v cty.Value, ty cty.Type) {
	switch {
	case v.IsMarked() || !v.IsKnown():
		e.declined = true
	case ty == cty.DynamicPseudoType && v.Type() != cty.DynamicPseudoType:
		e.write(`{"value":`)
		e.value(v, v.Type())
		e.write(`,"type":`)
		e.typeOf(v.Type())
		e.write("}")
	case v.IsNull():
		e.write("null")
	case ty == cty.String:
		e.text(v.AsString())
	case ty == cty.Number:
		e.number(v.AsBigFloat())
	case ty == cty.Bool:
		e.out = strconv.AppendBool(e.out, v.True())
	case ty.IsObjectType():
		attrs := ty.AttributeTypes()
		e.members(attrs, func(name string) { e.value(v.GetAttr(name), attrs[name]) })
	case ty.IsMapType():
		e.write("{")
		for key, item := range v.Elements() {
			e.text(key.AsString())
			e.write(":")
			e.value(item, ty.ElementType())
			e.write(",")
		}
		e.end('}')
	case ty.IsCapsuleType():
		e.declined = true
	default:
		e.write("[")
		for i, item := range v.AsValueSlice() {
			e.value(item, itemType(ty, i))
			e.write(",")
		}
		e.end(']')
	}
}

func itemType(sequence cty.Type, i int) cty.Type {
	if sequence.IsTupleType() {
		return sequence.TupleElementType(i)
	}
	return sequence.ElementType()
}

// members writes an object with these attributes, in order.
func (e *encoder) members(attrs map[string]cty.Type, write func(name string)) {
	names := make([]string, 0, 16)
	for name := range attrs {
		names = append(names, name)
	}
	slices.Sort(names)
	e.write("{")
	for _, name := range names {
		e.text(name)
		e.write(":")
		write(name)
		e.write(",")
	}
	e.end('}')
}

func (e *encoder) typeOf(ty cty.Type) {
	switch {
	case ty == cty.String, ty == cty.Number, ty == cty.Bool:
		e.text(ty.FriendlyName())
	case ty.IsObjectType() && len(ty.OptionalAttributes()) == 0:
		attrs := ty.AttributeTypes()
		e.write(`["object",`)
		e.members(attrs, func(name string) { e.typeOf(attrs[name]) })
		e.write("]")
	default:
		encoded, err := ty.MarshalJSON()
		e.out, e.declined = append(e.out, encoded...), e.declined || err != nil
	}
}

func (e *encoder) text(s string) {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			escaped, _ := json.Marshal(s) // a string always encodes
			e.out = append(e.out, escaped...)
			return
		}
	}
	e.out = append(append(append(e.out, '"'), s...), '"')
}

func (e *encoder) number(n *big.Float) {
	e.out, e.declined = appendNumber(e.out, n), e.declined || n.IsInf()
}
