package plugin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/provider"
	"loam/internal/provider/plugin"
	"loam/internal/provider/schema"
	"loam/internal/test/testenv"
	"loam/internal/test/testprovider/cloud"
)

var (
	fake   = addr.Provider{Host: "loam.test", Namespace: "loam", Type: "fake"}
	legacy = addr.Provider{Host: "loam.test", Namespace: "loam", Type: "legacy"}
)

func newFactory(t *testing.T, options plugin.Options) *plugin.Factory {
	if options.Locate == nil {
		options.Locate = func(p addr.Provider) (plugin.Package, error) {
			return plugin.Package{Path: testenv.ProviderPath(t, testenv.Mirror(t), p.String())}, nil
		}
	}
	f := plugin.NewFactory(options)
	t.Cleanup(f.Close)
	return f
}

// running is a configured test provider.
type running struct {
	provider.Client
	t       *testing.T
	factory *plugin.Factory
	schema  *schema.Provider
	cloud   cloud.Cloud
}

func start(t *testing.T, p addr.Provider, environ ...string) running {
	t.Helper()
	r := running{t: t, cloud: cloud.Cloud(t.TempDir())}
	r.factory = newFactory(t, plugin.Options{Host: host.New("", append(environ, "FAKE_CLOUD_DIR="+string(r.cloud)))})
	r = launch(r, p)
	r.configure()
	return r
}

// launch fills in the schema and the client, from the factory.
func launch(r running, p addr.Provider) running {
	t := r.t
	t.Helper()
	var err error
	r.schema, err = r.factory.Schema(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	r.Client, err = r.factory.Start(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r running) configure() {
	r.t.Helper()
	r.ok(r.ValidateConfig(r.t.Context(), r.decode(r.schema.Config, `{}`)))
	r.ok(r.Configure(r.t.Context(), r.decode(r.schema.Config, `{}`)))
}

func (r running) ok(diags diag.List) {
	r.t.Helper()
	if len(diags) > 0 {
		r.t.Fatal(diags)
	}
}

func (r running) fails(diags diag.List, want string) {
	r.t.Helper()
	if !diags.HasErrors() || !strings.Contains(diags.Error(), want) {
		r.t.Fatalf("want an error with %q, got %v", want, diags)
	}
}

// decode fills in what the JSON leaves out, as an empty body would.
func (r running) decode(block *schema.Block, text string) cty.Value {
	r.t.Helper()
	v, err := ctyjson.Unmarshal([]byte(text), block.Type())
	if err != nil {
		r.t.Fatal(err)
	}
	attributes := v.AsValueMap()
	for name := range block.Blocks {
		if attributes[name].IsNull() {
			attributes[name] = block.Empty().GetAttr(name)
		}
	}
	return cty.ObjectVal(attributes)
}

func (r running) config(mode addr.Mode, typeName, text string) cty.Value {
	r.t.Helper()
	return r.decode(r.schema.Lookup(mode, typeName).Block, text)
}

func (r running) planCreate(typeName, text string) provider.ApplyRequest {
	r.t.Helper()
	config := r.config(addr.Managed, typeName, text)
	planned, diags := r.Plan(r.t.Context(), provider.PlanRequest{Type: typeName, Config: config, Proposed: config})
	r.ok(diags)
	return provider.ApplyRequest{Type: typeName, Planned: planned.Object, Config: config}
}

func (r running) create(typeName, text string) provider.Reply {
	r.t.Helper()
	made, diags := r.Apply(r.t.Context(), r.planCreate(typeName, text))
	r.ok(diags)
	return made
}

// hold starts a create that waits in the provider, and returns a function that waits for its end.
func (r running) hold(apply func(provider.ApplyRequest) (provider.Reply, diag.List)) func() (provider.Reply, diag.List) {
	writeFile(r.t, filepath.Join(string(r.cloud), "hold.create"), "after")
	request, done := r.planCreate("fake_object", `{"name": "held"}`), make(chan struct{})
	var reply provider.Reply
	var diags diag.List
	go func() {
		defer close(done)
		reply, diags = apply(request)
	}()
	eventually(r.t, "the object exists", func() bool { _, err := r.cloud.Get("held-1"); return err == nil })
	return func() (provider.Reply, diag.List) { <-done; return reply, diags }
}

func with(object cty.Value, name string, v cty.Value) cty.Value {
	attributes := object.AsValueMap()
	attributes[name] = v
	return cty.ObjectVal(attributes)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
