package cli

import (
	"flag"
	"slices"

	"loam/internal/diag"
)

// refusedFlag is an option of Terraform or OpenTofu that Loam does not have. Help leaves it out.
type refusedFlag struct {
	name     string
	commands []string
	reason   string
	harmless string // the value, if any, that asks for what Loam does anyway
}

func refusedFlags() []refusedFlag {
	const experiment = "Loam does not have Terraform's experiment of state storage in providers. Use a backend block"
	return []refusedFlag{
		{"show-sensitive", []string{"plan", "apply", "destroy", "show", "state show"},
			`Loam keeps secrets out of plans and states in text. "loam show -json" and "loam output NAME" print them`, "false"},
		{"module", []string{"show"}, `Loam shows only a whole configuration. Run "loam -chdir=DIR show -config -json"`, ""},
		{"cloud-run", []string{"test"}, "Loam runs tests only on this machine, not on HCP Terraform", ""},
		{"enable-pluggable-state-storage-experiment", []string{"init"}, experiment, "false"},
		{"create-default-workspace", []string{"init"}, experiment, ""},
	}
}

// refuseFlags declares the command's refused flags, and returns what reports those that were given.
func (c command) refuseFlags(flags *flag.FlagSet) func() diag.List {
	var diags diag.List
	for _, refused := range refusedFlags() {
		if !slices.Contains(refused.commands, c.name) {
			continue
		}
		flags.BoolFunc(refused.name, "", func(text string) error {
			if text != refused.harmless {
				diags = append(diags, diag.Errorf("Unsupported option -"+refused.name, "%s.", refused.reason)...)
			}
			return nil
		})
	}
	return func() diag.List { return diags }
}
