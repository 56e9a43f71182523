package ordering

import (
	"os"
	"path/filepath"
	"testing"

	"loam/internal/test/testprovider/cloud"
)

// Site is where an estate's states are, and what runs its commands.
type Site interface {
	// Backend returns the type and the arguments of a root's. The root may be a template, and must be the state's folder.
	Backend(root string) (kind, arguments string)
	// State returns a root's, or nothing.
	State(root string) []byte
	// Run runs a command of Loam's on the folder as it is now, and returns all that it printed. It saves plans as loam.plan.
	Run(args ...string) (printed string, err error)
	// Calls returns the cloud's record, with each operation once.
	Calls() ([]cloud.Call, error)
}

// Ground is what a site stands on.
type Ground struct {
	Dir   string
	Roots []string
	Cloud cloud.Cloud
	Env   []string
	Here  Site // Loam itself, with local states
}

// Live is a seed of TestEstates on another site, through that many editions. It leaves out the commands for single roots.
func Live(t *testing.T, seed uint64, editions int, counts *Tally, open func(Ground) Site) {
	e := newEstate(t, seed, counts)
	e.site = open(Ground{e.dir, e.roots, e.cloud, e.env, e.site})
	e.live(editions)
}

// here is Loam itself, with local states.
type here struct{ *project }

func (here) Backend(root string) (kind, arguments string) {
	return "local", `path = "../` + root + `/terraform.tfstate"`
}

func (h here) State(root string) []byte {
	data, err := os.ReadFile(filepath.Join(h.dir, root, "terraform.tfstate"))
	if !os.IsNotExist(err) {
		h.check(err)
	}
	return data
}

func (h here) Run(args ...string) (string, error) {
	printed, err := h.command("loam", args...).CombinedOutput()
	return string(printed), err
}

func (h here) Calls() ([]cloud.Call, error) { return h.cloud.Calls() }
