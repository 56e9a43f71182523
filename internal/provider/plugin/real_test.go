package plugin_test

import (
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/host"
	"loam/internal/provider"
	"loam/internal/provider/plugin"
	"loam/internal/test/testenv"
)

func hashicorp(name string) addr.Provider {
	return addr.Provider{Host: addr.TerraformHost, Namespace: "hashicorp", Type: name}
}

func realFactory(t testing.TB, cache string) *plugin.Factory {
	mirror := testenv.RealMirror(t)
	here := host.New("", os.Environ())
	f := plugin.NewFactory(plugin.Options{CacheDir: cache, Host: here, Locate: func(p addr.Provider) (plugin.Package, error) {
		return plugin.Package{Path: testenv.ProviderPath(t, mirror, p.String()), Hash: p.Type}, nil
	}})
	t.Cleanup(f.Close)
	return f
}

func TestRealProviderOfProtocol5(t *testing.T) {
	f := realFactory(t, "")
	s, err := f.Schema(t.Context(), hashicorp("tls"))
	if err != nil {
		t.Fatal(err)
	}
	cert := s.Lookup(addr.Managed, "tls_self_signed_cert").Block
	if !cert.Attributes["private_key_pem"].Sensitive || cert.Blocks["subject"] == nil ||
		s.Lookup(addr.Ephemeral, "tls_private_key") == nil {
		t.Errorf("the schema is incomplete: %+v", cert)
	}
}

// BenchmarkPlan measures one instance's Validate and Plan, with ten calls in flight.
func BenchmarkPlan(b *testing.B) {
	client, err := realFactory(b, "").Start(b.Context(), hashicorp("null"))
	if err != nil {
		b.Fatal(err)
	}
	if diags := client.Configure(b.Context(), cty.EmptyObjectVal); diags.HasErrors() {
		b.Fatal(diags)
	}
	b.ReportAllocs()
	b.ResetTimer()
	var next atomic.Int64
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			for i := next.Add(1); i <= int64(b.N); i = next.Add(1) {
				config := cty.ObjectVal(map[string]cty.Value{
					"id":       cty.NullVal(cty.String),
					"triggers": cty.MapVal(map[string]cty.Value{"n": cty.StringVal(strconv.FormatInt(i, 10))}),
				})
				diags := client.Validate(b.Context(), provider.ValidateRequest{Type: "null_resource", Config: config})
				reply, more := client.Plan(b.Context(), provider.PlanRequest{Type: "null_resource", Proposed: config, Config: config})
				if len(diags)+len(more) > 0 || reply.Value.GetAttr("id").IsKnown() {
					b.Error(diags, more, reply)
					return
				}
			}
		})
	}
	all.Wait()
}

// BenchmarkCachedSchema measures what a command pays for the largest schema once it is cached.
func BenchmarkCachedSchema(b *testing.B) {
	cache := b.TempDir()
	load := func() {
		f := realFactory(b, cache)
		defer f.Close()
		s, err := f.Schema(b.Context(), hashicorp("aws"))
		if err != nil || s.Lookup(addr.Managed, "aws_instance") == nil {
			b.Fatal(err)
		}
	}
	load()
	for b.Loop() {
		load()
	}
}
