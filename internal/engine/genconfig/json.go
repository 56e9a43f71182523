package genconfig

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/engine/lifecycle"
	"loam/internal/value"
)

// parseJSON reads a string that holds a JSON object or array, and spells it as jsonencode would.
func parseJSON(v cty.Value) (document, encoded cty.Value, ok bool) {
	if v.Type() != cty.String || v.IsNull() {
		return v, v, false
	}
	text := strings.TrimSpace(v.AsString())
	var parsed ctyjson.SimpleJSONValue
	if strings.IndexAny(text, "{[") != 0 || json.Unmarshal([]byte(text), &parsed) != nil || value.HasOutOfRange(parsed.Value) {
		return v, v, false
	}
	spelled, err := parsed.MarshalJSON()
	return parsed.Value, cty.StringVal(string(spelled)), err == nil
}

// respellJSON gives JSON documents jsonencode's spelling, unless the provider would plan a change for that.
func respellJSON(ctx context.Context, r lifecycle.Resource, state, config cty.Value) cty.Value {
	respelled := rewrite(r.Schema.Block, nil, config, func(a argument) cty.Value {
		if _, encoded, ok := parseJSON(a.value); ok {
			return encoded
		}
		return a.value
	})
	if respelled.RawEquals(config) {
		return config
	}
	prior := lifecycle.Object{Value: state}
	plain, _, _ := r.Plan(ctx, lifecycle.Request{Prior: prior, Config: config})
	tried, _, _ := r.Plan(ctx, lifecycle.Request{Prior: prior, Config: respelled})
	if plain != nil && tried != nil && plain.After.RawEquals(tried.After) {
		return respelled
	}
	return config
}
