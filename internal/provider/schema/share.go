package schema

import "github.com/zclconf/go-cty/cty"

// ShareType returns a value that equals v, an object of the block, in every way. cty gives each object that it builds
// its own copy of the type, which is half its memory. Here all of one type come to hold the same copy.
func (b *Block) ShareType(v cty.Value) cty.Value {
	ty := v.Type()
	if !ty.IsObjectType() {
		return v
	}
	shared := b.lastType.Load()
	if shared == nil || !shared.Equals(ty) { // they differ where the block has dynamic attributes
		b.lastType.Store(new(ty))
		return v
	}
	return cty.ListVal([]cty.Value{cty.NullVal(*shared), v}).AsValueSlice()[1] // a list keeps one type for all its elements
}
