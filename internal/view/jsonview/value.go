// Package jsonview writes the documented JSON forms of plans, states, outputs, schemas and functions.
//
// These are for programs, so they hold sensitive values, each with a flag that says so.
package jsonview

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/value"
)

// Value returns v without its marks. An unknown is left out of an object, and is null elsewhere.
func Value(v cty.Value) json.RawMessage { return appendValue(nil, v) }

func appendValue(b []byte, v cty.Value) []byte {
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case !v.IsKnown() || v.IsNull():
		return append(b, "null"...)
	case ty == cty.String:
		return appendString(b, v.AsString())
	case ty == cty.Bool:
		return strconv.AppendBool(b, v.True())
	case ty == cty.Number && v.AsBigFloat().IsInf():
		return appendString(b, value.NumberText(v)) // JSON has no such number
	case ty == cty.Number:
		return append(b, value.NumberText(v)...)
	default:
		return appendElements(b, v, appendValue, "", cty.Value.IsKnown)
	}
}

// appendUnknown mirrors v with true for each unknown.
func appendUnknown(b []byte, v cty.Value) []byte {
	v, _ = v.Unmark()
	if !v.IsKnown() || v.IsNull() || v.Type().IsPrimitiveType() {
		return strconv.AppendBool(b, !v.IsKnown())
	}
	return appendElements(b, v, appendUnknown, "false", nil)
}

// appendSensitive mirrors v with true for each sensitive part. An unknown collection is an empty one.
func appendSensitive(b []byte, v cty.Value) []byte {
	if v.HasMark(value.Sensitive) {
		return append(b, "true"...)
	}
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case v.IsNull() || ty.IsPrimitiveType() || ty == cty.DynamicPseudoType:
		return append(b, "false"...)
	case !v.IsKnown() && isKeyed(ty):
		return append(b, "{}"...)
	case !v.IsKnown():
		return append(b, "[]"...)
	default:
		return appendElements(b, v, appendSensitive, "false", nil)
	}
}

func isKeyed(ty cty.Type) bool { return ty.IsObjectType() || ty.IsMapType() }

// appendElements writes an array or an object. An object leaves out the members that keep refuses or that encode as omit.
func appendElements(b []byte, v cty.Value, encode func([]byte, cty.Value) []byte, omit string, keep func(cty.Value) bool) []byte {
	keyed, brackets := isKeyed(v.Type()), "[]"
	if keyed {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	first := len(b)
	for it := v.ElementIterator(); it.Next(); {
		key, element := it.Element()
		if keyed && keep != nil && !keep(element) {
			continue
		}
		member := len(b)
		if member > first {
			b = append(b, ',')
		}
		if keyed {
			b = append(appendString(b, key.AsString()), ':')
		}
		start := len(b)
		b = encode(b, element)
		if keyed && string(b[start:]) == omit {
			b = b[:member]
		}
	}
	return append(b, brackets[1])
}

func appendString(b []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			encoded, _ := json.Marshal(text) // a string always marshals
			return append(b, encoded...)
		}
	}
	return append(append(append(b, '"'), text...), '"')
}

// optional is Value, or nothing for cty.NilVal and null.
func optional(v cty.Value) json.RawMessage {
	if v == cty.NilVal || v.IsNull() {
		return nil
	}
	return Value(v)
}

// Key returns an instance's key, or nothing where it has none.
func Key(key addr.Key) json.RawMessage {
	if key.IsNone() || key.Kind == addr.KeyUnknown {
		return nil
	}
	return Value(key.Value())
}

func pathSteps(path cty.Path) []json.RawMessage {
	steps := make([]json.RawMessage, len(path))
	for i, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			steps[i] = appendString(nil, step.Name)
		case cty.IndexStep:
			steps[i] = Value(step.Key)
		}
	}
	return steps
}

// Traversal writes a reference as a configuration would.
func Traversal(traversal hcl.Traversal) string {
	var text strings.Builder
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			text.WriteString(step.Name)
		case hcl.TraverseAttr:
			text.WriteString("." + step.Name)
		case hcl.TraverseIndex:
			text.WriteString(value.PathString(cty.Path{cty.IndexStep{Key: step.Key}}))
		}
	}
	return text.String()
}
