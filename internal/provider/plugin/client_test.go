package plugin_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/addr"
	"loam/internal/provider"
)

func TestEphemeral(t *testing.T) {
	r, ctx := start(t, fake), t.Context()
	config := r.config(addr.Ephemeral, "fake_token", `{"name": "t", "renew_every": "1h"}`)
	r.ok(r.Validate(ctx, provider.ValidateRequest{Mode: addr.Ephemeral, Type: "fake_token", Config: config}))
	lease, diags := r.Open(ctx, "fake_token", config)
	r.ok(diags)
	if lease.Value.GetAttr("value").AsString() != "token-t-1" || time.Until(lease.RenewAt).Round(time.Hour) != time.Hour {
		t.Fatalf("opened %#v", lease)
	}
	renewed, diags := r.Renew(ctx, "fake_token", lease.Private)
	r.ok(diags)
	if renewed.RenewAt.Before(lease.RenewAt) {
		t.Errorf("renewed until %v", renewed.RenewAt)
	}
	r.ok(r.Release(ctx, "fake_token", renewed.Private))
	r.fails(r.Release(ctx, "fake_token", renewed.Private), `"t-1" is not open`)
}

func TestList(t *testing.T) {
	r := start(t, fake)
	for _, name := range []string{"a1", "a2", "a3", "b"} {
		r.create("fake_object", `{"name": "`+name+`"}`)
	}
	config := r.config(addr.List, "fake_object", `{"prefix": "a"}`)
	r.ok(r.Validate(t.Context(), provider.ValidateRequest{
		Mode: addr.List, Type: "fake_object", Config: config, Limit: cty.NumberIntVal(2),
	}))
	for _, request := range []provider.ListRequest{{Limit: 2}, {Limit: 100, IncludeResource: true}} {
		request.Type, request.Config = "fake_object", config
		var names []string
		for found, diags := range r.List(t.Context(), request) {
			r.ok(diags)
			if found.Value.IsNull() == request.IncludeResource || found.Identity.GetAttr("id").AsString() != found.DisplayName+"-1" {
				t.Errorf("found %#v", found)
			}
			names = append(names, found.DisplayName)
		}
		if !slices.Equal(names, []string{"a1", "a2", "a3"}[:min(3, request.Limit)]) {
			t.Errorf("listed %v under a limit of %d", names, request.Limit)
		}
	}
	writeFile(t, filepath.Join(string(r.cloud), "fail.list"), "")
	for _, diags := range r.List(t.Context(), provider.ListRequest{Type: "fake_object", Config: config}) {
		r.fails(diags, "failed on demand")
		return
	}
	t.Error("the failure was not reported")
}

func TestAction(t *testing.T) {
	r := start(t, fake)
	config := r.config(addr.Action, "fake_notify", `{"name": "n", "message": "m"}`)
	r.ok(r.Validate(t.Context(), provider.ValidateRequest{Mode: addr.Action, Type: "fake_notify", Config: config}))
	r.ok(r.PlanAction(t.Context(), "fake_notify", config))
	var messages []string
	progress := func(message string) { messages = append(messages, message) }
	r.ok(r.Invoke(t.Context(), "fake_notify", config, progress))
	r.fails(r.Invoke(t.Context(), "fake_notify", with(config, "fail", cty.True), progress), "failed on demand")
	if !slices.Equal(messages, []string{"sending m", "sent m", "sending m"}) {
		t.Errorf("the progress was %q", messages)
	}
}

func TestFunction(t *testing.T) {
	r := start(t, fake)
	args := []cty.Value{cty.StringVal("-"), cty.StringVal("a"), cty.StringVal("b")}
	if got, err := r.Call(t.Context(), "join", args); err != nil || got.AsString() != "a-b" {
		t.Errorf("got %#v, %v", got, err)
	}
	_, err := r.Call(t.Context(), "join", append(args, cty.StringVal("")))
	if blamed, ok := errors.AsType[function.ArgError](err); !ok || blamed.Index != 3 {
		t.Errorf("got %#v", err)
	}
}

func TestProviderDefersOnUnknownConfiguration(t *testing.T) {
	r := start(t, fake)
	second, err := r.factory.Start(t.Context(), fake)
	if err != nil {
		t.Fatal(err)
	}
	second = second.Deferring()
	r.ok(second.Configure(t.Context(), with(r.decode(r.schema.Config, `{"defer_unknown": true}`), "region", cty.UnknownVal(cty.String))))
	data, diags := second.ReadData(t.Context(), provider.DataRequest{Type: "fake_object", Config: r.config(addr.Data, "fake_object", `{}`)})
	r.ok(diags)
	imported, diags := second.Import(t.Context(), provider.ImportRequest{Type: "fake_object", ID: "a"})
	r.ok(diags)
	if data.Deferred != provider.ProviderConfigUnknown || imported[0].Deferred != provider.ProviderConfigUnknown {
		t.Errorf("got %#v and %#v", data, imported)
	}
}
