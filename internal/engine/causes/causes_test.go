package causes_test

import (
	"testing"

	"loam/internal/engine/causes"
	"loam/internal/engine/plan"
)

func TestAFaultDoesNotFailThePlan(t *testing.T) {
	withoutEvaluator := causes.Facts{}
	if diags := causes.Fill(&plan.Plan{}, withoutEvaluator); len(diags) != 1 || diags.HasErrors() {
		t.Errorf("got %v, want one warning", diags)
	}
}
