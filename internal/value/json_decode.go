package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"strconv"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// UnmarshalJSON gives the value of cty's json.Unmarshal in one pass, where that one reads its input
// again at each level. Errors, and input that needs converting, are left to it.
func UnmarshalJSON(data []byte, ty cty.Type) (v cty.Value, err error) {
	defer func() {
		if recover() != nil { // cty's constructors panic on these two faults
			v, err = cty.NilVal, errors.New("a collection has elements of different types, or keys that are the same text")
		}
	}()
	if json.Valid(data) {
		d := decoder{rest: data}
		if v, ok := d.value(ty); ok {
			return v, nil
		}
	}
	return ctyjson.Unmarshal(data, ty)
}

// decoder reads JSON that is known to be valid, so it can pass over commas and colons like spaces.
type decoder struct{ rest []byte }

func (d *decoder) peek() byte {
	for {
		switch c := d.rest[0]; c {
		case ' ', '\t', '\r', '\n', ',', ':':
			d.rest = d.rest[1:]
		default:
			return c
		}
	}
}

// accept passes over the next character if it is c.
func (d *decoder) accept(c byte) bool {
	if d.peek() != c {
		return false
	}
	d.rest = d.rest[1:]
	return true
}

// raw passes over the next value, and returns it.
func (d *decoder) raw() []byte {
	first := d.peek()
	start := d.rest
	switch first {
	case '[', '{':
		for d.rest = d.rest[1:]; !d.accept(']') && !d.accept('}'); {
			d.raw()
		}
	case '"':
		end := 1
		for ; d.rest[end] != '"'; end++ {
			if d.rest[end] == '\\' {
				end++
			}
		}
		d.rest = d.rest[end+1:]
	default:
		for len(d.rest) > 0 && d.rest[0] > ' ' && d.rest[0] != ',' && d.rest[0] != ']' && d.rest[0] != '}' {
			d.rest = d.rest[1:]
		}
	}
	return start[:len(start)-len(d.rest)]
}

// text reads the string that comes next.
func (d *decoder) text() string {
	quoted := d.raw()
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // it is valid
	return s
}

func (d *decoder) value(ty cty.Type) (cty.Value, bool) {
	switch c := d.peek(); {
	case c == 'n':
		d.raw()
		return cty.NullVal(ty), true
	case c == '"' && ty == cty.String:
		return cty.StringVal(d.text()), true
	case (c == 't' || c == 'f') && ty == cty.Bool:
		d.raw()
		return cty.BoolVal(c == 't'), true
	case (c == '-' || '0' <= c && c <= '9') && ty == cty.Number:
		return parseNumber(string(d.raw()))
	case c == '[' && (ty.IsListType() || ty.IsSetType() || ty.IsTupleType()):
		return d.sequence(ty)
	case c == '{' && ty == cty.DynamicPseudoType:
		return d.dynamic()
	case c == '{' && ty.IsMapType():
		return d.mapping(ty.ElementType())
	case c == '{' && ty.IsObjectType():
		return d.object(ty.AttributeTypes())
	}
	return cty.NilVal, false
}

func parseNumber(digits string) (cty.Value, bool) {
	const precision = 512 // what cty gives the numbers that it parses
	if i, err := strconv.ParseInt(digits, 10, 64); err == nil && digits != "-0" {
		return cty.NumberVal(new(big.Float).SetPrec(precision).SetInt64(i)), true
	}
	v, err := cty.ParseNumberVal(digits)
	return v, err == nil
}

func (d *decoder) sequence(ty cty.Type) (cty.Value, bool) {
	var items []cty.Value
	for d.accept('['); !d.accept(']'); {
		if ty.IsTupleType() && len(items) == ty.Length() {
			return cty.NilVal, false
		}
		item, ok := d.value(itemType(ty, len(items)))
		if !ok {
			return cty.NilVal, false
		}
		items = append(items, item)
	}
	switch {
	case ty.IsTupleType():
		return cty.TupleVal(items), len(items) == ty.Length()
	case ty.IsListType() && items == nil:
		return cty.ListValEmpty(ty.ElementType()), true
	case ty.IsListType():
		return cty.ListVal(items), true
	case items == nil:
		return cty.SetValEmpty(ty.ElementType()), true
	}
	return cty.SetVal(items), true
}

func (d *decoder) mapping(element cty.Type) (cty.Value, bool) {
	items := map[string]cty.Value{}
	for d.accept('{'); !d.accept('}'); {
		key, ok := d.text(), false
		items[key], ok = d.value(element)
		if !ok {
			return cty.NilVal, false
		}
	}
	if len(items) == 0 {
		return cty.MapValEmpty(element), true
	}
	return cty.MapVal(items), true
}

func (d *decoder) object(types map[string]cty.Type) (cty.Value, bool) {
	attrs := make(map[string]cty.Value, len(types))
	for d.accept('{'); !d.accept('}'); {
		name := d.text()
		ty, ok := types[name]
		if ok {
			attrs[name], ok = d.value(ty)
		}
		if !ok {
			return cty.NilVal, false
		}
	}
	if len(attrs) < len(types) {
		for name, ty := range types {
			if _, given := attrs[name]; !given {
				attrs[name] = cty.NullVal(ty)
			}
		}
	}
	return cty.ObjectVal(attrs), true
}

// dynamic reads {"value": …, "type": …}.
func (d *decoder) dynamic() (cty.Value, bool) {
	var content decoder
	ty, ok := cty.NilType, false
	for d.accept('{'); !d.accept('}'); {
		switch d.text() {
		case "value":
			content.rest = d.raw()
		case "type":
			ty, ok = d.typeOf()
			if !ok {
				return cty.NilVal, false
			}
		default:
			return cty.NilVal, false
		}
	}
	if !ok || content.rest == nil {
		return cty.NilVal, false
	}
	return content.value(ty)
}

func (d *decoder) typeOf() (ty cty.Type, ok bool) {
	if d.peek() == '"' {
		switch string(d.raw()) {
		case `"string"`:
			return cty.String, true
		case `"number"`:
			return cty.Number, true
		case `"bool"`:
			return cty.Bool, true
		case `"dynamic"`:
			return cty.DynamicPseudoType, true
		}
		return cty.NilType, false
	}
	if !d.accept('[') || d.peek() != '"' {
		return cty.NilType, false
	}
	switch kind := d.text(); {
	case kind == "object" && d.accept('{'):
		attrs := map[string]cty.Type{}
		for !d.accept('}') {
			name := d.text()
			attrs[name], ok = d.typeOf()
			if !ok {
				return cty.NilType, false
			}
		}
		return cty.Object(attrs), d.accept(']')
	case kind == "tuple" && d.accept('['):
		items := []cty.Type{}
		for !d.accept(']') {
			ty, ok = d.typeOf()
			if !ok {
				return cty.NilType, false
			}
			items = append(items, ty)
		}
		return cty.Tuple(items), d.accept(']')
	case kind == "list":
		return d.collectionOf(cty.List)
	case kind == "set":
		return d.collectionOf(cty.Set)
	case kind == "map":
		return d.collectionOf(cty.Map)
	}
	return cty.NilType, false
}

func (d *decoder) collectionOf(kind func(cty.Type) cty.Type) (cty.Type, bool) {
	element, ok := d.typeOf()
	return kind(element), ok && d.accept(']')
}
