// Package wire is the plain data of a run: what its client, its conductor and its units leave for each other in the depot.
package wire

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/state"
	"loam/workers/internal/depot"
)

// Item names an item of the depot that holds a T.
type Item[T any] string

// Create is that of the depot.
func (i Item[T]) Create(ctx context.Context, d *depot.Depot, content T) error {
	data, err := Encode(content)
	if err != nil {
		return fmt.Errorf("%s cannot be encoded: %w", i, err)
	}
	return d.Create(ctx, string(i), data)
}

// Read is that of the depot. Its errors quote no content.
func (i Item[T]) Read(ctx context.Context, d *depot.Depot) (content T, err error) {
	data, err := d.Read(ctx, string(i))
	if err == nil && json.Unmarshal(data, &content, options()) != nil {
		err = fmt.Errorf("%s has other content than expected: %w", i, depot.ErrUnreadable)
	}
	return content, err
}

// Encode gives the same bytes for the same content.
func Encode[T any](content T) ([]byte, error) { return json.Marshal(content, options()) }

// options refuses an unknown member, so that no process passes over what a newer one means.
func options() json.Options {
	var all codecs
	as(&all, plan.PackValue, plan.UnpackValue)
	as(&all, packType, unpackType)
	as(&all, packState, unpackState)
	as(&all, packPlan, unpackPlan)
	as(&all, func(m addr.ModuleInstance) ([]addr.Call, error) { return m.Calls(), nil },
		func(calls []addr.Call) (addr.ModuleInstance, error) { return addr.ModuleInstance{}.Descend(calls), nil })
	as(&all, func(d time.Duration) (int64, error) { return int64(d), nil },
		func(n int64) (time.Duration, error) { return time.Duration(n), nil })
	as(&all, packDiagnostics, unpackDiagnostics)
	as(&all, pairsOf[plan.Drawn], mapOf[plan.Drawn])
	as(&all, pairsOf[map[addr.Object]addr.DeposedKey], mapOf[map[addr.Object]addr.DeposedKey])
	return json.JoinOptions(
		json.WithMarshalers(json.JoinMarshalers(all.writers...)), json.WithUnmarshalers(json.JoinUnmarshalers(all.readers...)),
		json.Deterministic(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true), json.OmitZeroStructFields(true),
		json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
}

type codecs struct {
	writers []*json.Marshalers
	readers []*json.Unmarshalers
}

// as makes a T travel in a plainer form.
func as[T, Form any](all *codecs, pack func(T) (Form, error), unpack func(Form) (T, error)) {
	all.writers = append(all.writers, json.MarshalToFunc(func(out *jsontext.Encoder, v T) error {
		form, err := pack(v)
		if err != nil {
			return err
		}
		return json.MarshalEncode(out, form)
	}))
	all.readers = append(all.readers, json.UnmarshalFromFunc(func(in *jsontext.Decoder, v *T) (err error) {
		var form Form
		if err = json.UnmarshalDecode(in, &form); err == nil {
			*v, err = unpack(form)
		}
		return err
	}))
}

func packType(ty cty.Type) ([]byte, error) {
	if ty == cty.NilType {
		return nil, nil
	}
	return ctyjson.MarshalType(ty)
}

func unpackType(data []byte) (cty.Type, error) {
	if data == nil {
		return cty.NilType, nil
	}
	return ctyjson.UnmarshalType(data)
}

func packState(s state.State) ([]byte, error) {
	var out bytes.Buffer
	err := state.Encode(&out, &s)
	return out.Bytes(), err
}

func unpackState(data []byte) (state.State, error) {
	s, err := state.Decode(data)
	if err != nil {
		return state.State{}, err
	}
	return *s, nil
}

func packPlan(f plan.File) ([]byte, error) {
	var out bytes.Buffer
	err := plan.Write(&out, &f)
	return out.Bytes(), err
}

func unpackPlan(data []byte) (plan.File, error) {
	f, err := plan.Decode(data)
	if err != nil {
		return plan.File{}, err
	}
	return *f, nil
}

// pair is an entry of a map whose keys are no texts. Such a map is in no item whose bytes are compared.
type pair[K comparable, V any] struct {
	Key   K
	Value V
}

func pairsOf[M ~map[K]V, K comparable, V any](m M) (pairs []pair[K, V], _ error) {
	for key, v := range m {
		pairs = append(pairs, pair[K, V]{key, v})
	}
	return pairs, nil
}

func mapOf[M ~map[K]V, K comparable, V any](pairs []pair[K, V]) (M, error) {
	m := make(M, len(pairs))
	for _, p := range pairs {
		m[p.Key] = p.Value
	}
	return m, nil
}
