package config

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

func TestTypeNamesAreNotReferences(t *testing.T) {
	for source, valid := range map[string]bool{
		`convert(var.a, object({b = list(string), c = optional(number, 1)}))`: true,
		`[core::convert(var.a, any)]`:                                         true,
		`convert([var.a, string], any)`:                                       false,
	} {
		native, _ := hclsyntax.ParseExpression([]byte(source), "main.tf", hcl.InitialPos)
		inJSON, _ := hcljson.ParseExpression([]byte(`["${`+source+`}"]`), "main.tf.json")
		for _, e := range []hcl.Expression{native, inJSON} {
			if refs, diags := ExprRefs(e); len(refs) != 1 || diags.HasErrors() == valid {
				t.Errorf("%s in %s: %v, %v", source, e.Range().Filename, refs, diags)
			}
		}
	}
}
