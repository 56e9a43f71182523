package lifecycle

import (
	"cmp"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/provider"
	"loam/internal/state"
	"loam/internal/value"
)

// answering makes a provider that replies with the value, unless that is empty.
func answering(t *testing.T, source string, like provider.Reply) *stub {
	return &stub{edit: func(reply *provider.Reply) {
		reply.Legacy, reply.Lost, reply.Deferred, reply.RequiresReplace = like.Legacy, like.Lost, like.Deferred, like.RequiresReplace
		if source != "" {
			reply.Value = disk(t, source)
		}
	}}
}

func replacing(names ...string) provider.Reply {
	var reply provider.Reply
	for _, name := range names {
		reply.RequiresReplace = append(reply.RequiresReplace, cty.GetAttrPath(name))
	}
	return reply
}

func TestPlan(t *testing.T) {
	legacy := provider.Reply{Legacy: true}
	for _, c := range []struct {
		name, prior, config, ignore, answer string
		request                             Request
		like                                provider.Reply
		action                              plan.Action
		reason                              plan.Reason
		paths                               int
		after, diags                        string
	}{
		{
			name: "create", prior: `null`, config: `login = {}`, request: Request{ForceReplace: plan.ReplaceByRequest}, action: plan.Create,
			after: `login = {pin = null}`,
		},
		{name: "no-op", prior: `id = 1, size = 1`, config: `size = 1`, like: replacing("size"), after: `id = 1, size = 1`},
		{name: "update", prior: `id = 1`, config: `size = 1`, action: plan.Update, after: `id = 1, size = 1`},
		{name: "newly sensitive", prior: `size = 1`, config: `size = sensitive(1)`, action: plan.Update, after: `size = sensitive(1)`},
		{name: "no longer sensitive", prior: `size = sensitive(1)`, config: `size = 1`, action: plan.Update, after: `size = 1`},
		{name: "newly hidden", prior: `size = 1`, config: `size = hidden(1)`, after: `size = hidden(1)`},
		{name: "replace without ignoring", prior: `id = 1, size = 1, zone = "a"`, config: `size = 2, zone = "b"`, ignore: "zone",
			like:   replacing("size", "zone"),
			action: plan.DeleteThenCreate, reason: plan.ReplaceCannotUpdate, paths: 1, after: `size = 2, zone = "b"`},
		{
			name: "write-only replaces", config: `wo = ephemeral("CANARY")`, like: replacing("wo"), action: plan.DeleteThenCreate,
			reason: plan.ReplaceCannotUpdate, paths: 1,
		},
		{
			name: "forced", prior: `id = 1`, request: Request{ForceReplace: plan.ReplaceByTriggers, CreateBeforeDestroy: true},
			action: plan.CreateThenDelete, reason: plan.ReplaceByTriggers,
		},
		{
			name: "tainted", prior: `id = 1`, request: Request{Prior: Object{Tainted: true}, ForceReplace: plan.ReplaceByRequest},
			action: plan.DeleteThenCreate, reason: plan.ReplaceTainted,
		},
		{
			name: "ignore all", prior: `id = 1, size = sensitive(1)`, config: `size = 2`, request: Request{IgnoreAll: true},
			after: `id = 1, size = sensitive(1)`,
		},
		{
			name: "legacy reply is ignored too", prior: `size = 1`, config: `size = 2`, ignore: "size", answer: `size = 9`, like: legacy,
			after: `size = 1`,
		},
		{name: "legacy may differ", config: `size = 1`, answer: `size = 9`, like: legacy, action: plan.Update, after: `size = 9`},
		{name: "deferred", prior: `null`, config: `zone = "z"`, like: provider.Reply{Deferred: provider.AbsentPrerequisite}},
		{name: "invalid", config: `size = 1`, answer: `size = 9`, diags: ".size: is planned as 9, but is set to 1"},
		{
			name: "invalid secret", config: `tags = sensitive({CANARY = 1})`, answer: `tags = {CANARY = 2}`,
			diags: ".tags: the values differ, and are secret",
		},
		{name: "write-only returned", answer: `wo = "CANARY"`, like: legacy, diags: "cloud_disk.a.wo, which is write-only"},
		{name: "ephemeral", config: `zone = ephemeral("CANARY")`, diags: `keeps "zone", so it cannot hold`},
		{name: "no such path", like: replacing("nope"), diags: "nope, which it does not have"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, request := answering(t, c.answer, c.like).resource(), c.request
			request.Prior.Value, request.Config, request.Ignore = disk(t, c.prior), disk(t, c.config), traversals(t, c.ignore)
			change, deferred, diags := r.Plan(t.Context(), request)
			assertDiags(t, diags, c.diags)
			if diags.HasErrors() {
				return
			}
			if deferred != c.like.Deferred || (change == nil) != (deferred != provider.NotDeferred) {
				t.Fatalf("deferred %q, with the change %v", deferred, change)
			} else if change == nil {
				return
			}
			if change.Action != c.action || change.Reason != c.reason || len(change.ReplacePaths) != c.paths {
				t.Errorf("action %d, reason %q, paths %v", change.Action, change.Reason, change.ReplacePaths)
			}
			assertDisk(t, change.Before, c.prior)
			if c.name == "create" {
				if !change.After.GetAttr("login").GetAttr("pin").HasMark(value.Sensitive) {
					t.Error("the schema's mark is missing")
				}
				change.After, _ = change.After.UnmarkDeep()
			}
			assertDisk(t, change.After, c.after)
		})
	}
}

func TestReplacementPlansTwice(t *testing.T) {
	s := answering(t, "", replacing("size"))
	prior := Object{Value: disk(t, `size = 1`), Private: []byte("stored"), Identity: identityOf("a")}
	change, _, diags := s.resource().Plan(t.Context(), Request{Prior: prior, Config: disk(t, `size = 2, wo = "w"`)})
	assertDiags(t, diags, "")
	assertDisk(t, s.plans[1].Prior.Value, `null`)
	assertDisk(t, s.plans[1].Config, `size = 2, wo = "w"`)
	assertDisk(t, s.plans[1].Proposed, `size = 2, wo = "w"`)
	if string(change.Private) != "planned planned stored" || !change.BeforeIdentity.RawEquals(prior.Identity) ||
		present(change.AfterIdentity) {
		t.Errorf("%+v", change)
	}
}

func TestPlanDestroy(t *testing.T) {
	prior := Object{Value: disk(t, `id = 1`), Private: []byte("stored")}
	change, _, diags := new(stub).resource().PlanDestroy(t.Context(), prior)
	assertDiags(t, diags, "")
	if change.Action != plan.Delete || string(change.Private) != "planned stored" {
		t.Errorf("%+v", change)
	}
	_, _, diags = answering(t, `id = 1`, provider.Reply{}).resource().PlanDestroy(t.Context(), prior)
	assertDiags(t, diags, "planned to keep it")
}

func TestReplan(t *testing.T) {
	for _, c := range []struct {
		after, config string
		like          provider.Reply
		action        plan.Action
		diags         string
	}{
		{after: `zone = anything`, config: `zone = "b"`, action: plan.Update},
		{after: `zone = anything`, config: `zone = "a"`, action: plan.NoOp},
		{after: `zone = "b"`, config: `zone = "c"`, like: provider.Reply{Legacy: true}, diags: `.zone: planned "b", got "c"`},
		{after: `zone = "b"`, config: `zone = hidden("CANARY")`, diags: "the values differ, and are secret"},
		{after: `zone = anything`, config: `zone = "b"`, like: replacing("zone"), diags: "but wants to replace it"},
	} {
		planned := &plan.Change{Action: plan.Update, After: disk(t, c.after)}
		final, diags := answering(t, "", c.like).resource().Replan(t.Context(), planned, Request{
			Prior: Object{Value: disk(t, `zone = "a"`)}, Config: disk(t, c.config),
		})
		assertDiags(t, diags, c.diags)
		if final != nil && final.Action != c.action {
			t.Errorf("%s: action %d", c.config, final.Action)
		}
	}
}

func TestApply(t *testing.T) {
	for _, c := range []struct {
		name          string
		action        plan.Action
		after, answer string
		like          provider.Reply
		fails, silent bool
		want, diags   string
		tainted       bool
	}{
		{
			name: "create", action: plan.Create, after: `id = unknown, size = sensitive(1)`, answer: `id = 1, size = 1`,
			want: `id = 1, size = sensitive(1)`,
		},
		{name: "failed create", action: plan.Create, after: `id = unknown`, answer: `null`, fails: true, want: `null`},
		{name: "partial create", action: plan.Create, after: `id = unknown`, answer: `id = 1`, fails: true, want: `id = 1`, tainted: true},
		{
			name: "leftover unknown", action: plan.Create, after: `id = unknown, size = 1`, want: `size = 1`, tainted: true,
			diags: "left cloud_disk.a.id unknown",
		},
		{
			name: "inconsistent", action: plan.Update, after: `size = 1`, answer: `size = 2`, want: `size = 2`,
			diags: ".size: planned 1, got 2",
		},
		{name: "legacy", action: plan.Update, after: `size = 1`, answer: `size = 2`, like: provider.Reply{Legacy: true}, want: `size = 2`},
		{
			name: "vanished", action: plan.Update, after: `size = 1`, answer: `null`, like: provider.Reply{Legacy: true},
			want: `zone = sensitive("old")`, diags: "object is missing",
		},
		{
			name: "write-only returned", action: plan.Update, after: `size = 1`, answer: `size = 1, wo = "CANARY"`, want: `size = 1`,
			diags: "write-only",
		},
		{
			name: "failed update keeps secrets", action: plan.Update, after: `zone = "new"`, answer: `zone = "old"`, fails: true,
			want: `zone = sensitive("old")`,
		},
		{name: "marks alone", action: plan.Update, after: `zone = "old"`, silent: true, want: `zone = "old"`},
		{
			name: "lost", action: plan.Update, after: `size = 1`, like: provider.Reply{Lost: true}, fails: true,
			want: `zone = sensitive("old")`,
		},
		{name: "delete", action: plan.Delete, after: `null`, want: `null`},
		{name: "failed delete", action: plan.Delete, after: `null`, fails: true, want: `zone = sensitive("old")`},
		{
			name: "survives delete", action: plan.Delete, after: `null`, answer: `zone = "left"`, want: `zone = sensitive("left")`,
			diags: "still exists",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := answering(t, c.answer, c.like)
			if c.fails {
				s.diags, c.diags = diag.Errorf("Refused", "bad key CANARY"), "bad key (sensitive value)"
			}
			config := disk(t, `wo = "CANARY"`)
			if c.action == plan.Delete && c.fails {
				s.diags, c.diags = diag.Errorf("Refused", `"old" is in use`), "(sensitive value) is in use"
			}
			got, diags := s.resource().Apply(t.Context(), &plan.Change{Action: c.action, After: disk(t, c.after)},
				Object{Value: disk(t, `zone = sensitive("old")`)}, config)
			assertDiags(t, diags, c.diags)
			if got.Exists() && diags.HasErrors() && got.Value.GetAttr("zone").IsNull() {
				got.Value, _ = got.Value.UnmarkDeep() // a failure keeps the prior's marks
			}
			assertDisk(t, got.Value, c.want)
			if got.Tainted != c.tainted || got.Lost != c.like.Lost || c.silent != (len(s.applies) == 0) {
				t.Errorf("%+v after %d calls", got, len(s.applies))
			}
		})
	}
}

func TestStoreAndLoad(t *testing.T) {
	s := new(stub)
	r := s.resource()
	object := Object{
		Value: disk(t, `size = sensitive(1), zone = hidden("z")`), Private: []byte("p"), Identity: identityOf("a"), Tainted: true,
	}
	stored := r.Store(object)
	got, diags := r.Load(t.Context(), stored)
	assertDiags(t, diags, "")
	if !got.Value.RawEquals(object.Value) || !got.Identity.RawEquals(object.Identity) || string(got.Private) != "p" || !got.Tainted ||
		len(s.upgrades) != 1 {
		t.Errorf("%+v", got)
	}
	stored.IdentityVersion = 0
	got, _ = r.Load(t.Context(), stored)
	if !got.Identity.RawEquals(identityOf("upgraded")) {
		t.Errorf("%#v", got.Identity)
	}
	for version, want := range map[int64]string{1: "Cannot upgrade", 2: "", 3: "newer provider version"} {
		_, diags = r.Load(t.Context(), &state.Object{SchemaVersion: version, Attrs: state.AttrsFromJSON([]byte(`{"gone":1}`))})
		assertDiags(t, diags, want)
	}
}

func TestRefreshAndImport(t *testing.T) {
	for answer, want := range map[string]string{
		`size = 1`: `size = sensitive(1)`, `size = 2, list = null`: `size = sensitive(2)`, `null`: `null`,
	} {
		got, _,
			diags := answering(t, answer, provider.Reply{}).resource().Refresh(t.Context(), Object{Value: disk(t, `size = sensitive(1)`)})
		assertDiags(t, diags, "")
		assertDisk(t, got.Value, want)
	}
	for _, c := range []struct{ answer, identity, diags string }{
		{answer: `id = 1, size = 2`, identity: `{name = "a"}`},
		{answer: `null`, diags: "Cannot import non-existent remote object"},
		{identity: `{zone = "a"}`, diags: `attribute "name" is required`},
	} {
		s := answering(t, c.answer, provider.Reply{})
		s.imports = []provider.Imported{{Type: "cloud_disk", Object: provider.Object{Value: disk(t, `id = 1`)}}}
		got, _, diags := s.resource().Import(t.Context(), plan.Importing{ID: "1", Identity: eval(t, cmp.Or(c.identity, "null"))})
		assertDiags(t, diags, c.diags)
		assertDisk(t, got.Value, cmp.Or(c.answer, "null"))
	}
}

func TestReadData(t *testing.T) {
	for _, c := range []struct{ answer, want, diags string }{
		{`size = 1, id = hidden("i")`, `size = sensitive(1), id = hidden("i")`, ""},
		{`id = unknown`, `null`, "left parts of it unknown"},
		{`null`, `null`, "returned nothing"},
	} {
		got, _, diags := answering(t, c.answer, provider.Reply{}).resource().ReadData(t.Context(), disk(t, `size = sensitive(1)`))
		assertDiags(t, diags, c.diags)
		assertDisk(t, got.Value, c.want)
	}
}
