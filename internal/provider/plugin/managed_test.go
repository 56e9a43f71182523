package plugin_test

import (
	"context"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider"
	"loam/internal/provider/schema"
)

func TestLifeOfAnObject(t *testing.T) {
	r, ctx := start(t, fake), t.Context()
	request := r.planCreate("fake_object", `{"name": "a", "password_wo": "p", "settings": {}, "rule": [{"port": 1}]}`)
	request.Meta = r.decode(r.schema.Meta, `{"label": "mine"}`)
	made, diags := r.Apply(ctx, request)
	r.ok(diags)
	stored, err := r.cloud.Get("a-1")
	if err != nil || stored.Meta != "mine" || stored.PasswordHash == "" || *stored.Settings.Mode != "auto" || made.Legacy || made.Lost {
		t.Fatalf("made %#v as %+v, %v", made, stored, err)
	}
	read, diags := r.Read(ctx, provider.ReadRequest{Type: "fake_object", Prior: made.Object})
	r.ok(diags)
	if !read.Value.RawEquals(made.Value) || read.Identity.GetAttr("id").AsString() != "a-1" {
		t.Fatalf("read %#v", read)
	}

	change := func(name string, v cty.Value) (provider.Reply, cty.Value) {
		config := with(request.Config, name, v)
		planned, diags := r.Plan(ctx, provider.PlanRequest{
			Type: "fake_object", Prior: read.Object, Config: config, Proposed: with(read.Value, name, v),
		})
		r.ok(diags)
		return planned, config
	}
	resized, _ := change("size", cty.NumberIntVal(2))
	if len(resized.RequiresReplace) != 1 || !resized.RequiresReplace[0].Equals(cty.GetAttrPath("size")) {
		t.Errorf("replacing for %#v", resized.RequiresReplace)
	}
	r.Client = r.Deferring()
	if planned, _ := change("wait_for", cty.StringVal("b")); planned.Deferred != provider.AbsentPrerequisite {
		t.Errorf("deferred for %q", planned.Deferred)
	}
	planned, config := change("secret", cty.StringVal(strings.Repeat("big", 2<<20))) // over gRPC's usual limit
	updated, diags := r.Apply(ctx, provider.ApplyRequest{Type: "fake_object", Prior: read.Value, Planned: planned.Object, Config: config})
	r.ok(diags)
	if !updated.Value.GetAttr("revision").RawEquals(cty.NumberIntVal(2)) {
		t.Errorf("the revision is %#v", updated.Value.GetAttr("revision"))
	}

	remove := func(o provider.Object) (provider.Reply, diag.List) {
		return r.Apply(ctx, provider.ApplyRequest{Type: "fake_object", Prior: o.Value, Planned: provider.Object{Private: o.Private}})
	}
	child := r.create("fake_object", `{"name": "b", "parents": ["a-1"]}`)
	_, diags = remove(updated.Object)
	r.fails(diags, "still has the child b-1")
	_, diags = remove(provider.Object{Value: child.Value})
	r.fails(diags, "Private data was lost")
	for _, o := range []provider.Object{child.Object, updated.Object} {
		gone, diags := remove(o)
		r.ok(diags)
		if !gone.Value.IsNull() {
			t.Errorf("%#v is left", gone.Value)
		}
	}
	_, diags = r.Apply(ctx, r.planCreate("fake_object", `{"name": "b", "parents": ["a-1"]}`))
	r.fails(diags, "the parent a-1 of b does not exist")
}

func TestFailedCreateMayReturnAnObject(t *testing.T) {
	r := start(t, fake)
	for failOn, exists := range map[string]bool{"create": false, "create:after": true} {
		reply, diags := r.Apply(t.Context(), r.planCreate("fake_object", `{"name": "a", "fail_on": "`+failOn+`"}`))
		r.fails(diags, "failed on demand")
		if reply.Lost || reply.Value.IsNull() == exists {
			t.Errorf("%s: got %#v", failOn, reply)
		}
	}
}

func TestCallsOutlastTheirContextUntilStop(t *testing.T) {
	r := start(t, fake)
	ctx, cancel := context.WithCancel(t.Context())
	wait := r.hold(func(request provider.ApplyRequest) (provider.Reply, diag.List) { return r.Apply(ctx, request) })
	cancel()
	if err := r.Stop(ctx); err != nil {
		t.Fatal(err)
	}
	if reply, _ := wait(); reply.Lost || reply.Value.IsNull() {
		t.Errorf("got %#v", reply)
	}
	calls, err := r.cloud.Calls()
	if last := calls[len(calls)-1]; err != nil || last.Event != "stopped" || last.ID != "held-1" {
		t.Errorf("the record is %v, %v", calls, err)
	}
}

func TestDiagnosticsKeepTheirPath(t *testing.T) {
	r := start(t, fake)
	diags := r.Validate(t.Context(), provider.ValidateRequest{Type: "fake_object", Config: r.config(addr.Managed, "fake_object",
		`{"name": "a", "size": -1}`)})
	r.fails(diags, "Invalid size")
	if !diag.ContextOf(diags[0]).Path.Equals(cty.GetAttrPath("size")) {
		t.Errorf("got %#v", diags[0].Extra)
	}
	r.fails(r.Validate(t.Context(), provider.ValidateRequest{Type: "fake_nothing"}), `no managed type "fake_nothing"`)
	reply, diags := r.Apply(t.Context(), provider.ApplyRequest{Type: "fake_object", Config: cty.True})
	r.fails(diags, "does not fit the schema")
	if reply.Lost {
		t.Error("a call that was never sent is in doubt")
	}
}

func TestImportMoveAndIdentity(t *testing.T) {
	r, ctx := start(t, fake), t.Context()
	made := r.create("fake_object", `{"name": "a"}`)
	identity, diags := r.UpgradeIdentity(ctx, "fake_object", provider.Stored{JSON: []byte(`{"key": "a-1"}`)})
	r.ok(diags)
	current, diags := r.UpgradeIdentity(ctx, "fake_object", provider.Stored{Version: 1, JSON: []byte(`{"id": "a-1"}`)})
	r.ok(diags)
	if !current.RawEquals(identity) {
		t.Errorf("%#v is not %#v", current, identity)
	}
	for _, request := range []provider.ImportRequest{{Type: "fake_object", ID: "a-1"}, {Type: "fake_object", Identity: identity}} {
		imported, diags := r.Import(ctx, request)
		r.ok(diags)
		read, diags := r.Read(ctx, provider.ReadRequest{Type: imported[0].Type, Prior: imported[0].Object})
		r.ok(diags)
		if !read.Value.RawEquals(made.Value) || !read.Identity.RawEquals(identity) {
			t.Errorf("imported %#v", read)
		}
	}
	config, diags := r.GenerateConfig(ctx, "fake_object", made.Value)
	r.ok(diags)
	if config != cty.NilVal {
		t.Errorf("a provider without the capability generated %#v", config)
	}
	moved, diags := r.Move(ctx, provider.MoveRequest{
		Type: "fake_object", FromProvider: legacy, FromType: "legacy_thing",
		State: provider.Stored{Version: 1, JSON: []byte(`{"id": "thing-b", "name": "b"}`)},
	})
	r.ok(diags)
	read, diags := r.Read(ctx, provider.ReadRequest{Type: "fake_object", Prior: moved})
	r.ok(diags)
	if !read.Value.RawEquals(moved.Value) || moved.Identity.GetAttr("id").AsString() != "thing-b" {
		t.Errorf("moved %#v", moved)
	}
}

func TestProtocol5(t *testing.T) {
	r, ctx := start(t, legacy), t.Context()
	thing := r.schema.Lookup(addr.Managed, "legacy_thing")
	attributes := thing.Block.Attributes
	if !attributes["password_wo"].WriteOnly || attributes["name"].WriteOnly ||
		attributes["colour"].DeprecationMessage != "Things are grey now." ||
		thing.Version != 1 || thing.Block.Blocks["disk"].MaxItems != 1 || thing.Block.Blocks["rule"].Nesting != schema.NestingSet {
		t.Errorf("the schema is %+v", thing.Block)
	}
	config := r.config(addr.Managed, "legacy_thing", `{"name": "a", "colour": "red", "password_wo": "p"}`)
	if diags := r.Validate(ctx, provider.ValidateRequest{Type: "legacy_thing", Config: config}); len(diags) != 1 || diags.HasErrors() {
		t.Errorf("want one warning, got %v", diags)
	}
	made := r.create("legacy_thing", `{"name": "a", "note": "Hi", "rule": [{"port": 1}]}`)
	if !made.Legacy || len(made.Private) == 0 || made.Value.GetAttr("note").AsString() != "hi" {
		t.Errorf("made %#v", made)
	}
	config, diags := r.GenerateConfig(ctx, "legacy_thing", made.Value)
	r.ok(diags)
	if !config.GetAttr("rule").AsValueSlice()[0].GetAttr("label").IsNull() || config.GetAttr("name").AsString() != "a" {
		t.Errorf("generated %#v", config)
	}
	for _, stored := range []provider.Stored{
		{JSON: []byte(`{"id": "thing-a", "title": "a", "ports": [80]}`)},
		{Flatmap: map[string]string{"id": "thing-a", "title": "a", "ports.#": "1", "ports.1234": "80"}},
	} {
		upgraded, diags := r.Upgrade(ctx, "legacy_thing", stored)
		r.ok(diags)
		if upgraded.GetAttr("name").AsString() != "a" || upgraded.GetAttr("ports").LengthInt() != 1 {
			t.Errorf("upgraded to %#v", upgraded)
		}
	}
	config = r.config(addr.Data, "legacy_thing", `{"name": "d"}`)
	r.ok(r.Validate(ctx, provider.ValidateRequest{Mode: addr.Data, Type: "legacy_thing", Config: config}))
	data, diags := r.ReadData(ctx, provider.DataRequest{Type: "legacy_thing", Config: config})
	r.ok(diags)
	if data.Value.GetAttr("id").AsString() != "thing-d" {
		t.Errorf("read %#v", data)
	}
	if err := r.Stop(ctx); err != nil {
		t.Error(err)
	}
}
