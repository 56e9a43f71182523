package engine_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/provider/builtin"
	"loam/internal/provider/plugin"
	"loam/internal/state"
	"loam/internal/test/testenv"
	"loam/internal/test/testprovider/cloud"
)

// The scripts in package cli cover the language. These tests put every kind of cell and
// operation to work at once, in this process, for the race detector.
const (
	requirements = `terraform {
  required_providers {
    fake = { source = "loam.test/loam/fake" }
  }
}
`
	root = requirements + `
variable "v" {
  type = number
  validation {
    condition     = var.v > 0
    error_message = "Too small."
  }
}
ephemeral "fake_token" "t" {
  name        = "t"
  renew_every = "5ms"
}
provider "fake" {
  alias = "signed"
  token = ephemeral.fake_token.t.value
}
resource "fake_object" "base" {
  count = 5
  name  = "base${count.index}"
  size  = var.v
}
module "site" {
  source    = "./site"
  for_each  = toset([for i in range(7 - var.v) : "s${i}"])
  providers = { fake = fake.signed }
  name      = provider::fake::join("-", each.key, "page")
  parents   = fake_object.base[*].id
  size      = var.v
}
resource "terraform_data" "late" {
  for_each = toset([for site in module.site : site.id])
  input    = each.key
}
check "all" {
  assert {
    condition     = length(module.site) > 0
    error_message = "No site."
  }
}
output "count" { value = length(terraform_data.late) }
`
	site = requirements + `
variable "name" {}
variable "parents" {}
variable "size" {}
action "fake_notify" "n" {
  config { name = var.name }
}
resource "fake_object" "page" {
  name    = var.name
  parents = var.parents
  size    = var.size
  lifecycle {
    create_before_destroy = true
    action_trigger {
      events  = [after_create]
      actions = [action.fake_notify.n]
    }
  }
}
data "fake_object" "page" { id = fake_object.page.id }
resource "terraform_data" "follower" {
  count = 4
  lifecycle { replace_triggered_by = [fake_object.page] }
}
output "id" { value = data.fake_object.page.id }
`
)

type fixture struct {
	*testing.T
	engine *engine.Engine
	cloud  cloud.Cloud
	state  *state.State
}

func newFixture(t *testing.T, events event.Sink) *fixture {
	tree, diags := config.NewLoader(config.SnapshotFiles(map[string][]byte{
		"main.tf": []byte(root), "site/main.tf": []byte(site),
	})).Tree(".", config.TreeOptions{})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	f := &fixture{T: t, cloud: cloud.Cloud(t.TempDir()), state: state.New()}
	program := testenv.ProviderPath(t, testenv.Mirror(t), "loam.test/loam/fake")
	providers := plugin.NewFactory(plugin.Options{
		Locate:  func(addr.Provider) (plugin.Package, error) { return plugin.Package{Path: program}, nil },
		Builtin: map[addr.Provider]provider.Factory{addr.Builtin(): builtin.Factory(nil)},
		Host:    host.New("", append(os.Environ(), "FAKE_CLOUD_DIR="+string(f.cloud))),
	})
	t.Cleanup(providers.Close)
	f.engine = &engine.Engine{Config: tree, Providers: providers, Events: events}
	return f
}

// round plans and applies once. It returns the plan, and whether the apply succeeded.
func (f *fixture) round(ctx context.Context, mode plan.Mode, v int64) (*plan.Plan, bool) {
	p, diags := f.engine.Plan(ctx, f.state, engine.PlanRequest{
		Options: plan.Options{Mode: mode}, Inputs: engine.Inputs{"v": {Value: cty.NumberIntVal(v)}},
	})
	if diags.HasErrors() {
		f.Fatal(diags)
	}
	applied, diags := f.engine.Apply(ctx, p, nil, state.NewMemory(f.state))
	f.Log(diags)
	f.state = applied.State

	objects, err := f.cloud.Objects()
	stored := slices.DeleteFunc(f.state.All(),
		func(e state.Entry) bool { return e.Addr.Mode != addr.Managed || e.Addr.Type != "fake_object" })
	if err != nil || len(objects) != len(stored) {
		f.Fatalf("the cloud has %d objects and the state %d: %v", len(objects), len(stored), err)
	}
	return p, !diags.HasErrors()
}

func TestConverges(t *testing.T) {
	f := newFixture(t, nil)
	for v := int64(1); v <= 2; v++ {
		var got []string
		for range 3 {
			p, ok := f.round(t.Context(), plan.Normal, v)
			got = append(got, fmt.Sprint(ok, p.HasChanges(), p.IsComplete()))
		}
		if want := []string{"true true false", "true true true", "true false true"}; !slices.Equal(got, want) {
			t.Fatalf("v=%d: the rounds went %q", v, got)
		}
		if count := f.state.Outputs["count"].Value; !count.RawEquals(cty.NumberIntVal(7 - v)) {
			t.Fatalf("v=%d: the output is %#v", v, count)
		}
	}
	_, ok := f.round(t.Context(), plan.Destroy, 2)
	if !ok || !f.state.IsEmpty() {
		t.Fatalf("the destroy left %v", f.state.Resources())
	}
}

func TestInterruptKeepsResults(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f := newFixture(t, func(e event.Event) {
		if finished, ok := e.(event.Finished); ok && finished.Verb == event.Create {
			interrupt()
		}
	})
	_, ok := f.round(ctx, plan.Normal, 1)
	if ok || len(f.state.Resources()) != 1 {
		t.Fatalf("succeeded: %t, with %v", ok, f.state.Resources())
	}
	_, ok = f.round(t.Context(), plan.Normal, 1)
	if !ok {
		t.Fatal("the next apply failed")
	}
}
