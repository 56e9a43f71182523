package ordering

import (
	"fmt"
	"testing"
)

// TestEstates cuts a model into roots, and takes it through edits, drift and failures to its destruction.
// Each run is held to the law of estates, and to the order table.
func TestEstates(t *testing.T) {
	counts := &Tally{}
	t.Cleanup(func() { t.Logf("%d estates:\n%s", *estates, counts) })
	for seed := *firstSeed; seed < *firstSeed+*estates; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			newEstate(t, seed, counts).live(edits)
		})
	}
}
