package plugin

import (
	"os"
	"runtime"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/host"
	"loam/internal/provider/plugin/wire"
	"loam/internal/test/testenv"
)

// BenchmarkFloor makes the two calls that planning a new null_resource needs, ten at a time, and nothing else:
// the requests are encoded once, and the replies' values never.
func BenchmarkFloor(b *testing.B) {
	null := addr.Provider{Host: "registry.terraform.io", Namespace: "hashicorp", Type: "null"}
	path := testenv.ProviderPath(b, testenv.RealMirror(b), null.String())
	f := NewFactory(Options{
		Host: host.New("", os.Environ()), Locate: func(addr.Provider) (Package, error) { return Package{Path: path}, nil },
	})
	defer f.Close()
	started, err := f.Start(b.Context(), null)
	if err != nil {
		b.Fatal(err)
	}
	c := started.(*client)
	conn, x := c.connection, c.about(addr.Managed, "null_resource")
	config := x.encode(cty.ObjectVal(map[string]cty.Value{
		"id":       cty.NullVal(cty.String),
		"triggers": cty.MapVal(map[string]cty.Value{"index": cty.StringVal("1"), "name": cty.StringVal("item-1")}),
	}))
	validate := &wire.ValidateResourceConfigRequest{TypeName: "null_resource", Config: config}
	plan := &wire.PlanResourceChangeRequest{
		TypeName: "null_resource", Config: config, ProposedNewState: config, PriorState: x.encode(cty.NilVal),
	}
	b.SetParallelism(max(10/runtime.GOMAXPROCS(0), 1))
	b.ResetTimer()
	b.RunParallel(func(next *testing.PB) {
		for next.Next() {
			var planned wire.PlanResourceChangeResponse
			err := conn.call(b.Context(), "ValidateResourceConfig", validate, &wire.ValidateResourceConfigResponse{})
			if err == nil {
				err = conn.call(b.Context(), "PlanResourceChange", plan, &planned)
			}
			if err != nil || planned.PlannedState == nil {
				b.Error(err, planned.Diagnostics)
				return
			}
		}
	})
}
