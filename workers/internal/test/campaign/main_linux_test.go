package campaign

import (
	"flag"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"loam/workers/internal/test/farm"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the first seed")
	estates    = flag.Uint64("estates", 1, "how many estates to generate")
	editions   = flag.Int("editions", 2, "how many editions each of them has")
	rootCount  = flag.Int("roots", 4, "the size of the estate whose processes are killed")
	crewSize   = flag.Int("workers", 2, "how many workers that has")
	phaseCount = flag.Int("phases", 1, "how many of its five phases to go through")
	blowCount  = flag.Int("blows", 2, "how many blows each phase gets; with more than two, the server gets some")
	patience   = flag.Duration("patience", 2*time.Second, "the -worker-timeout and the locks' lease")
)

func TestMain(m *testing.M) { testscript.Main(m, farm.Programs()) }

// TestCampaign has its parts share the servers. They take turns if one of those is to be killed.
func TestCampaign(t *testing.T) {
	f := farm.Start(t, true)
	for name, part := range map[string]func(*testing.T, *farm.Farm){"generated": testGenerated, "kills": testKills} {
		t.Run(name, func(t *testing.T) {
			if *blowCount <= 2 {
				t.Parallel()
			}
			part(t, f)
		})
	}
}
