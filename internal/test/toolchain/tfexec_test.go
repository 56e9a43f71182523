package toolchain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"loam/internal/test/testenv"
)

const configuration = `
terraform {
  required_providers {
    fake = { source = "loam.test/loam/fake" }
  }
}
variable "name" { default = "a" }
resource "fake_object" "a" { name = var.name }
module "child" { source = "./child" }
output "id" { value = fake_object.a.id }
`

// newClient returns a client for an initialised folder with two resources.
func newClient(t *testing.T) *tfexec.Terraform {
	mirror := testenv.Mirror(t)
	dir := t.TempDir()
	tf := must(tfexec.NewTerraform(dir, isolate(t)))(t)
	settings := filepath.Join(t.TempDir(), "mirror.tfrc")
	write(t, settings, string(testenv.OnlyFrom(mirror)))
	t.Setenv("TF_CLI_CONFIG_FILE", settings)
	t.Setenv("FAKE_CLOUD_DIR", t.TempDir())
	write(t, filepath.Join(dir, "main.tf"), configuration)
	write(t, filepath.Join(dir, "child", "main.tf"), "resource \"terraform_data\" \"b\" {}\n")
	check(t, tf.Init(t.Context(), tfexec.Upgrade(true)))
	return tf
}

// messageTypes parses a stream with terraform-json, and returns the type of each message.
func messageTypes(t *testing.T, stream *bytes.Buffer) string {
	t.Helper()
	var types []string
	for line := range strings.Lines(stream.String()) {
		must(tfjson.UnmarshalLogMessage([]byte(line)))(t)
		var message struct{ Type string }
		check(t, json.Unmarshal([]byte(line), &message))
		types = append(types, message.Type)
	}
	stream.Reset()
	return strings.Join(slices.Compact(types), " ")
}

// addresses lists the root module's resources, with a ! after a tainted one.
func addresses(t *testing.T, tf *tfexec.Terraform) (list []string) {
	t.Helper()
	shown := must(tf.Show(t.Context()))(t)
	if shown.Values == nil {
		return nil
	}
	for _, r := range shown.Values.RootModule.Resources {
		list = append(list, r.Address+map[bool]string{true: "!"}[r.Tainted])
	}
	return list
}

func TestExecPlanAndApply(t *testing.T) {
	tf, ctx := newClient(t), t.Context()
	same(t, "changes", must(tf.Plan(ctx, tfexec.Out("p"), tfexec.Var("name=b")))(t), true)
	planned := must(tf.ShowPlanFile(ctx, "p"))(t)
	check(t, planned.Validate())
	same(t, "action", planned.ResourceChanges[0].Change.Actions, tfjson.Actions{tfjson.ActionCreate})
	same(t, "variable", planned.Variables["name"].Value, "b")
	same(t, "module source", planned.Config.RootModule.ModuleCalls["child"].Source, "./child")
	contains(t, "plan", must(tf.ShowPlanFileRaw(ctx, "p"))(t), "Plan: 2 to add")
	contains(t, "graph", must(tf.Graph(ctx, tfexec.GraphPlan("p"), tfexec.DrawCycles(true)))(t), `"fake_object.a" -> "var.name`)

	check(t, tf.Apply(ctx, tfexec.DirOrPlan("p")))
	same(t, "output", string(must(tf.Output(ctx))(t)["id"].Value), `"b-1"`)
	same(t, "changes", must(tf.Plan(ctx, tfexec.Var("name=b")))(t), false)
	check(t, tf.Refresh(ctx))
	shown := must(tf.ShowStateFile(ctx, "terraform.tfstate"))(t)
	check(t, shown.Validate())
	same(t, "child", shown.Values.RootModule.ChildModules[0].Resources[0].Address, "module.child.terraform_data.b")

	check(t, tf.Destroy(ctx, tfexec.Target("fake_object.a")))
	same(t, "resources", addresses(t, tf), "[]")
}

func TestExecStreams(t *testing.T) {
	tf, ctx, stream := newClient(t), t.Context(), new(bytes.Buffer)
	check(t, tf.InitJSON(ctx, stream))
	contains(t, "init", messageTypes(t, stream), "version init_output")
	must(tf.PlanJSON(ctx, stream))(t)
	same(t, "plan", messageTypes(t, stream), "version planned_change change_summary outputs")
	check(t, tf.ApplyJSON(ctx, stream))
	contains(t, "apply", messageTypes(t, stream), "apply_complete change_summary outputs")
	check(t, tf.RefreshJSON(ctx, stream))
	contains(t, "refresh", messageTypes(t, stream), "refresh_complete outputs")

	write(t, filepath.Join(tf.WorkingDir(), "all.tfquery.hcl"), "list \"fake_object\" \"all\" {\n provider = fake\n}\n")
	var found []string
	for next := range must(tf.QueryJSON(ctx, tfexec.GenerateConfigOut("found.txt")))(t) {
		check(t, next.Err)
		if message, ok := next.Msg.(tfjson.ListResourceFoundMessage); ok {
			found = append(found, fmt.Sprint(message.ListResourceFound.Identity))
		}
	}
	same(t, "found", found, "[map[id:a-1]]")
	contains(t, "generated", string(must(os.ReadFile(filepath.Join(tf.WorkingDir(), "found.txt")))(t)), "import {")

	check(t, tf.DestroyJSON(ctx, stream))
	contains(t, "destroy", messageTypes(t, stream), "apply_complete change_summary")
}

func TestExecState(t *testing.T) {
	tf, ctx := newClient(t), t.Context()
	check(t, tf.Apply(ctx))
	pulled := filepath.Join(t.TempDir(), "pulled.tfstate")
	write(t, pulled, must(tf.StatePull(ctx))(t))

	check(t, tf.Taint(ctx, "fake_object.a"))
	same(t, "after taint", addresses(t, tf), "[fake_object.a!]")
	check(t, tf.Untaint(ctx, "fake_object.a"))
	check(t, tf.StateMv(ctx, "fake_object.a", "fake_object.z"))
	same(t, "after mv", addresses(t, tf), "[fake_object.z]")
	check(t, tf.StatePush(ctx, pulled, tfexec.Force(true)))
	check(t, tf.StateRm(ctx, "fake_object.a"))
	same(t, "after rm", addresses(t, tf), "[]")
	check(t, tf.Import(ctx, "fake_object.a", "a-1"))
	same(t, "after import", addresses(t, tf), "[fake_object.a]")
	contains(t, "force-unlock", fmt.Sprint(tf.ForceUnlock(ctx, "none")), "not locked")

	check(t, tf.WorkspaceNew(ctx, "copy", tfexec.CopyState(pulled)))
	same(t, "workspace", must(tf.WorkspaceShow(ctx))(t), "copy")
	check(t, tf.WorkspaceSelect(ctx, "default"))
	same(t, "workspaces", fmt.Sprint(tf.WorkspaceList(ctx)), "[default copy]default<nil>")
	check(t, tf.WorkspaceDelete(ctx, "copy", tfexec.Force(true)))
	same(t, "workspaces", fmt.Sprint(tf.WorkspaceList(ctx)), "[default]default<nil>")
}

func TestExecDescriptions(t *testing.T) {
	tf, ctx := newClient(t), t.Context()
	version, providers, err := tf.Version(ctx, true)
	check(t, err)
	same(t, "versions", fmt.Sprint(version, providers), "1.15.5 map[loam.test/loam/fake:1.0.0]")

	schemas := must(tf.ProvidersSchema(ctx))(t)
	check(t, schemas.Validate())
	same(t, "required", schemas.Schemas["loam.test/loam/fake"].ResourceSchemas["fake_object"].Block.Attributes["name"].Required, true)
	functions := must(tf.MetadataFunctions(ctx))(t)
	check(t, functions.Validate())
	same(t, "upper", functions.Signatures["upper"].ReturnType.FriendlyName(), "string")
	contains(t, "graph", must(tf.Graph(ctx))(t), `subgraph "cluster_module.child"`)

	same(t, "valid", must(tf.Validate(ctx))(t).Valid, true)
	write(t, filepath.Join(tf.WorkingDir(), "wrong.tf"), "output \"o\" {\nvalue=var.none\n}\n")
	verdict := must(tf.Validate(ctx))(t)
	check(t, verdict.Validate())
	same(t, "place", fmt.Sprint(verdict.Valid, verdict.Diagnostics[0].Range.Start.Line), "false 2")

	same(t, "unformatted", fmt.Sprint(tf.FormatCheck(ctx)), "false [wrong.tf] <nil>")
	check(t, tf.FormatWrite(ctx))
	same(t, "unformatted", fmt.Sprint(tf.FormatCheck(ctx)), "true [] <nil>")
	same(t, "formatted", must(tf.FormatString(ctx, "a=1\n"))(t), "a = 1\n")
	var formatted strings.Builder
	check(t, tf.Format(ctx, strings.NewReader("b=1\n"), &formatted))
	same(t, "formatted", formatted.String(), "b = 1\n")
}

func TestExecTest(t *testing.T) {
	tf, stream := newClient(t), new(bytes.Buffer)
	write(t, filepath.Join(tf.WorkingDir(), "main.tftest.hcl"),
		"run \"a\" {\n assert {\n condition = output.id == \"a-1\"\n error_message = \"no\"\n }\n}\n")
	check(t, tf.Test(t.Context(), stream))
	contains(t, "verdict", stream.String(), `"passed":1`)
	contains(t, "test", messageTypes(t, stream), "test_summary")
}
