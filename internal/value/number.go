package value

import (
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// NumberText writes a known, unmarked number as cty's conversion to a string does.
func NumberText(v cty.Value) string { return string(appendNumber(nil, v.AsBigFloat())) }

// numberKey is the same for just those numbers that cty takes as equal: whole ones by value, and others by their digits.
func numberKey(v cty.Value) string {
	if whole, accuracy := v.AsBigFloat().Int(nil); accuracy == big.Exact {
		return whole.String()
	}
	return NumberText(v)
}

// appendNumber spares whole numbers the search for their shortest digits, which is slow at cty's 512 bits.
func appendNumber(out []byte, n *big.Float) []byte {
	// An integer within the number's precision is its own shortest form. Zero may have a sign.
	i, accuracy := n.Int64()
	if accuracy == big.Exact && n.MantExp(nil) <= int(n.Prec()) && (i != 0 || !n.Signbit()) {
		return strconv.AppendInt(out, i, 10)
	}
	return n.Append(out, 'f', -1)
}

// NumberAsText turns a plain number into a string, and reports whether the value is one.
func NumberAsText(v cty.Value) (cty.Value, bool) {
	if v.Type() != cty.Number || v.IsMarked() || !v.IsKnown() || v.IsNull() {
		return v, false
	}
	return cty.StringVal(NumberText(v)), true
}
