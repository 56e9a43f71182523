package toolchain

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

// notesProvider keeps texts by name. It runs in the test's process, and the binary reattaches to it.
func notesProvider(notes *sync.Map) *schema.Provider {
	put := func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
		d.SetId(d.Get("name").(string))
		notes.Store(d.Id(), d.Get("text"))
		return nil
	}
	return &schema.Provider{ResourcesMap: map[string]*schema.Resource{"notes_note": {
		Schema: map[string]*schema.Schema{
			"name": {Type: schema.TypeString, Required: true, ForceNew: true},
			"text": {Type: schema.TypeString, Required: true},
		},
		Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		CreateContext: put,
		UpdateContext: put,
		ReadContext: func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			text, found := notes.Load(d.Id())
			if !found {
				d.SetId("")
				return nil
			}
			return append(diag.FromErr(d.Set("name", d.Id())), diag.FromErr(d.Set("text", text))...)
		},
		DeleteContext: func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			notes.Delete(d.Id())
			return nil
		},
	}}}
}

func TestProviderAcceptanceTest(t *testing.T) {
	t.Setenv("TF_ACC_TERRAFORM_PATH", isolate(t))
	const note = "notes_note.a"
	var notes sync.Map
	configured := func(name, text string, action plancheck.ResourceActionType) resource.TestStep {
		return resource.TestStep{
			Config: fmt.Sprintf("resource \"notes_note\" \"a\" {\n name = %q\n text = %q\n}", name, text),
			ConfigPlanChecks: resource.ConfigPlanChecks{
				PreApply:             []plancheck.PlanCheck{plancheck.ExpectResourceAction(note, action)},
				PostApplyPostRefresh: []plancheck.PlanCheck{plancheck.ExpectEmptyPlan()},
			},
			ConfigStateChecks: []statecheck.StateCheck{
				statecheck.ExpectKnownValue(note, tfjsonpath.New("text"), knownvalue.StringExact(text)),
			},
			Check: resource.TestCheckResourceAttr(note, "id", name),
		}
	}
	tainted := configured("b", "two", plancheck.ResourceActionReplace)
	tainted.Taint = []string{note}
	resource.UnitTest(t, resource.TestCase{
		ProtoV5ProviderFactories: map[string]func() (tfprotov5.ProviderServer, error){
			"notes": func() (tfprotov5.ProviderServer, error) { return notesProvider(&notes).GRPCProvider(), nil },
		},
		Steps: []resource.TestStep{
			{Config: `resource "notes_note" "a" { name = "a" }`, ExpectError: regexp.MustCompile(`"text" is required`)},
			configured("a", "one", plancheck.ResourceActionCreate),
			configured("a", "two", plancheck.ResourceActionUpdate),
			{ResourceName: note, ImportState: true, ImportStateVerify: true},
			{ResourceName: note, ImportState: true, ImportStateKind: resource.ImportBlockWithID},
			configured("b", "two", plancheck.ResourceActionDestroyBeforeCreate),
			tainted,
			{
				PreConfig: func() { notes.Store("b", "drifted") }, RefreshState: true, ExpectNonEmptyPlan: true,
				Check: resource.TestCheckResourceAttr(note, "text", "drifted"),
			},
		},
		CheckDestroy: func(*terraform.State) error {
			for name := range notes.Range {
				return fmt.Errorf("note %v is left", name)
			}
			return nil
		},
	})
}
