package ordering

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/cli"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 4, "how many seeds to try")
	estates   = flag.Uint64("estates", 2, "how many seeds to cut into roots")
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"loam": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

func eachSeed(t *testing.T, test func(*testing.T, *model)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			test(t, newModel(seed))
		})
	}
}
