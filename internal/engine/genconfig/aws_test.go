package genconfig

import (
	"fmt"
	"testing"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/lifecycle"
	"loam/internal/engine/plan"
	"loam/internal/host"
	"loam/internal/provider/plugin"
	"loam/internal/test/testenv"
)

// Each object is created on moto and imported again. Its generated configuration must plan no change.
func TestGeneratedConfigurationFitsTheAWSProvider(t *testing.T) {
	ctx, aws := t.Context(), addr.Provider{Host: addr.TerraformHost, Namespace: "hashicorp", Type: "aws"}
	path := testenv.ProviderPath(t, testenv.RealMirror(t), aws.String())
	factory := plugin.NewFactory(plugin.Options{
		Locate: func(addr.Provider) (plugin.Package, error) { return plugin.Package{Path: path}, nil },
		Host: host.New("", []string{
			"AWS_ENDPOINT_URL=" + testenv.Moto(t), "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
			"HOME=" + t.TempDir(),
		}),
	})
	t.Cleanup(factory.Close)
	must := func(diags diag.List) {
		t.Helper()
		if len(diags) > 0 {
			t.Fatal(diags.Errs(), diags)
		}
	}
	schemas, err := factory.Schema(ctx, aws)
	must(diag.FromError("schema", err))
	client, err := factory.Start(ctx, aws)
	must(diag.FromError("start", err))
	must(client.Configure(ctx, evaluate(t, schemas.Config, parse(t, "region = \"us-east-1\"\nskip_metadata_api_check = true"))))

	var vpc string
	for _, c := range []struct{ typeName, body string }{
		{"aws_vpc", `cidr_block = "10.1.0.0/16"`},
		{"aws_subnet", `cidr_block = "10.1.1.0/24"`},
		{"aws_route_table", "route {\ncidr_block = \"10.1.0.0/16\"\ngateway_id = \"local\"\n}"},
		{"aws_security_group", "ingress {\nfrom_port = 1\nto_port = 2\nprotocol = \"tcp\"\ncidr_blocks = [\"10.0.0.0/8\"]\n}"},
	} {
		r := lifecycle.Resource{
			Client: client, Provider: addr.ProviderConfig{Provider: aws}, Addr: instance(c.typeName),
			Schema: schemas.Lookup(addr.Managed, c.typeName),
		}
		config := evaluate(t, r.Schema.Block, parse(t, vpc+c.body))
		change, _, diags := r.Plan(ctx, lifecycle.Request{Config: config})
		must(diags)
		created, diags := r.Apply(ctx, change, lifecycle.Object{}, config)
		must(diags)
		id := created.Value.GetAttr("id").AsString()
		if vpc == "" {
			vpc = fmt.Sprintf("vpc_id = %q\n", id)
		}
		imported, _, diags := r.Import(ctx, plan.Importing{ID: id})
		must(diags)
		text, _, diags := Resource(ctx, r, "", imported.Value)
		t.Log(text)
		must(diags)
		change, _, diags = r.Plan(ctx, lifecycle.Request{
			Prior: imported, Config: evaluate(t, r.Schema.Block, parse(t, text).Blocks[0].Body),
		})
		must(diags)
		if change.Action != plan.NoOp {
			t.Errorf("%s plans\n%#v\nfrom\n%#v", c.typeName, change.After, change.Before)
		}
	}
}
