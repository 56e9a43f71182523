package value_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/test/valuetest"
	"loam/internal/value"
)

func checkUnmarshal(t *testing.T, data []byte, ty cty.Type) {
	t.Helper()
	want, wantErr := ctyjson.Unmarshal(data, ty)
	got, err := value.UnmarshalJSON(data, ty)
	if (err == nil) != (wantErr == nil) || err == nil && !got.RawEquals(want) {
		t.Fatalf("%s as %#v\ngot  %#v, %v\nwant %#v, %v", data, ty, got, err, want, wantErr)
	}
}

func TestJSONAgreesWithCty(t *testing.T) {
	for seed := range uint64(5000) {
		s := valuetest.New(seed)
		s.Plain = seed%4 > 0
		v := s.Value(s.Type(3))
		ty := valuetest.Pick(s, v.Type(), v.Type(), cty.DynamicPseudoType, s.Type(1))
		want, wantErr := ctyjson.Marshal(v, ty)
		got, err := value.MarshalJSON(v, ty)
		if (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: %#v\ngot  %s, %v\nwant %s, %v", seed, v, got, err, want, wantErr)
		}
		var indented bytes.Buffer
		if json.Indent(&indented, want, "", "\t") == nil {
			checkUnmarshal(t, want, ty)
			checkUnmarshal(t, indented.Bytes(), ty)
			checkUnmarshal(t, want, s.Type(2))
			checkUnmarshal(t, want[:s.IntN(len(want))], ty)
		}
	}
}

func TestUnmarshalOddJSON(t *testing.T) {
	for _, data := range []string{
		`{"type":"string","value":"\ud83d\ude00\u0065\u0301"}`, "{\"type\":\"string\",\"value\":\"\xff\"}",
		`{"type":"number","value":1E+2}`, `{"type":"number","value":"7"}`, `{"type":"string","value":7}`,
		`{"type":["object",{"a":"bool"},["a"]],"value":{}}`, `{"type":["object",{"a":"bool"}],"value":{}}`,
		`{"type":["list"],"value":[]}`, `{"type":[],"value":[]}`, `{"type":"string"}`, `{"value":1}`, `{}`, ``,
	} {
		checkUnmarshal(t, []byte(data), cty.DynamicPseudoType)
	}
	mixed := `[{"value":1,"type":"number"},{"value":"a","type":"string"}]`
	if _, err := value.UnmarshalJSON([]byte(mixed), cty.List(cty.DynamicPseudoType)); err == nil {
		t.Error("a list of mixed types was accepted")
	}
}

func BenchmarkJSON(b *testing.B) {
	ty := cty.Object(map[string]cty.Type{
		"id": cty.String, "input": cty.DynamicPseudoType, "ports": cty.List(cty.Number), "tags": cty.Map(cty.String),
	})
	data := []byte(`{"id":"6f1c2a9e-1b7d-4c55-9d0e-3f2a8b7c6d5e","input":{"value":{"n":7,"name":"web"},` +
		`"type":["object",{"n":"number","name":"string"}]},"ports":[80,443],"tags":{"Name":"web","Team":"core"}}`)
	v, err := value.UnmarshalJSON(data, ty)
	run := func(name string, step func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("unmarshal/loam", func() { _, err = value.UnmarshalJSON(data, ty) })
	run("unmarshal/cty", func() { _, err = ctyjson.Unmarshal(data, ty) })
	run("marshal/loam", func() { _, err = value.MarshalJSON(v, ty) })
	run("marshal/cty", func() { _, err = ctyjson.Marshal(v, ty) })
}
