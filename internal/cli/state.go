package cli

import (
	"context"
	"encoding/json"
	"flag"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/state"
)

func stateCommands() []command {
	return []command{
		{name: "state", summary: "Read and edit the state", example: "loam state list"},
		{name: "state list", args: "[ADDRESS...]", summary: "List the resource instances", example: "loam state list module.network", setup: stateList},
		{name: "state show", args: "ADDRESS", summary: "Show one resource instance", example: "loam state show 'aws_instance.web[0]'", setup: stateShow},
		{name: "state identities", args: "[ADDRESS...]", summary: "Print the instances' identities", example: "loam state identities -json", setup: stateIdentities},
		{name: "state pull", summary: "Print the state", example: "loam state pull > copy.tfstate", setup: statePull},
		{name: "state push", args: "FILE", summary: "Replace the state with a file, or with standard input for -", example: "loam state push copy.tfstate", setup: statePush},
		{name: "state mv", args: "SOURCE DESTINATION", summary: "Give a module, a resource or an instance a new address",
			detail:  "A moved block does the same within a plan. With -state-out, the objects move into that other state file.",
			example: "loam state mv aws_vpc.main module.network.aws_vpc.main", setup: stateMove},
		{name: "state rm", args: "ADDRESS...", summary: "Forget objects without destroying them",
			detail: "A removed block does the same within a plan.", example: "loam state rm 'aws_instance.web[1]'", setup: stateRemove},
		{name: "state replace-provider", args: "FROM TO", summary: "Give one provider's objects to another",
			example: "loam state replace-provider hashicorp/aws example.com/acme/aws", setup: stateReplaceProvider},
	}
}

// selectInstances declares the flags of a listing, and returns what finds one object of each instance that is asked for.
func (s *session) selectInstances(flags *flag.FlagSet) func(context.Context, []string) ([]state.Entry, diag.List) {
	s.stateFlag(flags)
	s.variableFlags(flags)
	id := flags.String("id", "", "List only the instances whose id attribute is `ID`.")
	return func(ctx context.Context, args []string) ([]state.Entry, diag.List) {
		s.document = true
		stored, diags := s.existingState(ctx, toRead)
		if diags.HasErrors() {
			return nil, diags
		}
		entries, more := matching(stored.State(), args)
		entries = slices.CompactFunc(entries, func(a, b state.Entry) bool { return a.Addr.Instance == b.Addr.Instance })
		return slices.DeleteFunc(entries, func(e state.Entry) bool { return *id != "" && objectID(e.Object) != *id }), append(diags, more...)
	}
}

func stateList(s *session, flags *flag.FlagSet) action {
	instances := s.selectInstances(flags)
	return func(ctx context.Context, args []string) diag.List {
		entries, diags := instances(ctx, args)
		var text strings.Builder
		for _, entry := range entries {
			text.WriteString(entry.Addr.Instance.String() + "\n")
		}
		s.printf("%s", text.String())
		return diags
	}
}

func stateIdentities(s *session, flags *flag.FlagSet) action {
	s.jsonFlag(flags)
	instances := s.selectInstances(flags)
	return func(ctx context.Context, args []string) diag.List {
		if !s.json {
			return needsJSON()
		}
		entries, diags := instances(ctx, args)
		identities := map[string]json.RawMessage{}
		for _, entry := range entries {
			if entry.Identity != nil {
				identities[entry.Addr.Instance.String()], _ = entry.Identity.JSON() // it was read as JSON
			}
		}
		if diags.HasErrors() {
			return diags
		}
		return append(diags, s.printJSON(identities)...)
	}
}

func objectID(object *state.Object) string {
	if object.Attrs == nil {
		return object.Flatmap["id"]
	}
	var attributes map[string]json.RawMessage
	var id string
	if encoded, err := object.Attrs.JSON(); err != nil || json.Unmarshal(encoded, &attributes) != nil || json.Unmarshal(attributes["id"], &id) != nil {
		return ""
	}
	return id
}

// matching returns the objects at the addresses, or all objects if there is no address. Each address must match.
func matching(current *state.State, addresses []string) ([]state.Entry, diag.List) {
	if len(addresses) == 0 {
		return current.All(), nil
	}
	targets, diags := parseAddresses(addresses)
	if diags = append(diags, unmatched(current, targets)...); diags.HasErrors() {
		return nil, diags
	}
	return current.Matching(targets...), nil
}

func parseAddresses(addresses []string) (targets []addr.Target, _ diag.List) {
	for _, text := range addresses {
		target, err := addr.ParseTarget(text)
		if err != nil {
			return nil, diag.FromError("Invalid address", err)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// unmatched has an error for each target that holds nothing.
func unmatched(current *state.State, targets []addr.Target) (diags diag.List) {
	all := current.All()
	for _, target := range targets {
		if !slices.ContainsFunc(all, func(e state.Entry) bool { return target.Contains(e.Addr.Instance) }) {
			diags = append(diags, noSuchInstance(current, target)...)
		}
	}
	return diags
}

func noSuchInstance(current *state.State, target addr.Target) diag.List {
	var known []string
	for _, entry := range current.All() {
		known = append(known, entry.Addr.Instance.String())
	}
	return diag.Errorf("No such resource instance", "The state has nothing at %s.%s To see what it has, run \"loam state list\".", target, diag.Suggest(target.String(), known))
}
