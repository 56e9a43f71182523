package plan

import (
	"github.com/vmihailenco/msgpack/v5"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

// portableValue is a value on its way between the processes of one run. Unlike a plan file, it keeps ephemeral parts.
type portableValue struct {
	Types     [][]byte
	Value     *valueRecord
	Ephemeral []pathRecord
}

// PackValue encodes a value with its type, its marks and its unknown parts.
func PackValue(v cty.Value) ([]byte, error) {
	w, packed := newFileWriter(), portableValue{}
	if v != cty.NilVal {
		plain, marks := value.Unmark(v)
		packed.Ephemeral, marks.Ephemeral = each(marks.Ephemeral, w.path), nil
		packed.Value = w.value(marks.Apply(plain))
	}
	if packed.Types = w.record.Types; w.err != nil {
		return nil, w.err
	}
	return msgpack.Marshal(packed)
}

// UnpackValue reads what PackValue wrote.
func UnpackValue(data []byte) (cty.Value, error) {
	var packed portableValue
	if err := msgpack.Unmarshal(data, &packed); err != nil || packed.Value == nil {
		return cty.NilVal, err
	}
	var r fileReader
	if err := r.readTypes(packed.Types); err != nil {
		return cty.NilVal, err
	}
	return value.Marks{Ephemeral: each(packed.Ephemeral, r.path)}.Apply(r.value(packed.Value)), r.err
}
