package traps

import (
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// lookalikes is objects that are destroyed and objects that are created, all of one type and with the same arguments.
type lookalikes struct {
	leaving, arriving []addr.Instance
	byArguments       bool // there was at least one to go by
}

// renames offers moved blocks for the creates that look like destroyed objects. A wrong pair would swap two objects
// without a word, so it offers only those for which there is no other choice.
func renames(g *config.Graph, p *plan.Plan) diag.List {
	groups, claims := findLookalikes(g, p), map[addr.Instance]int{}
	for _, group := range groups {
		for _, old := range group.leaving {
			claims[old]++
		}
	}
	var moves []move
	var unpaired []string
	for _, group := range groups {
		pairs := group.pairs()
		if pairs != nil && !slices.ContainsFunc(group.leaving, func(old addr.Instance) bool { return claims[old] > 1 }) {
			moves = append(moves, pairs...)
		} else if group.byArguments {
			unpaired = append(unpaired, "\n  "+listed(group.leaving)+" and the new "+listed(group.arriving))
		}
	}
	const summary, alike = "Destroy and create look like a rename", "The plan destroys objects and creates others with the same arguments"
	var diags diag.List
	if moves != nil {
		diags = diag.Warnf(summary, "%s. To keep the objects, add this to the root module:%s", alike, movedBlocks(moves))
	}
	if unpaired != nil {
		diags = append(diags, diag.Warnf(summary, "%s, but nothing tells which is which:%s\nTo keep an object, write a moved block for it.",
			alike, strings.Join(unpaired[:min(len(unpaired), mostBlocks)], ""))...)
	}
	return diags
}

func listed(instances []addr.Instance) string {
	const most = 4
	var names []string
	for _, at := range instances[:min(len(instances), most)] {
		names = append(names, at.String())
	}
	if len(instances) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// findLookalikes groups the creates by the arguments that they set and know. A destroyed object may be in several groups.
func findLookalikes(g *config.Graph, p *plan.Plan) []*lookalikes {
	leaving := map[string][]*plan.Change{}
	for _, c := range p.Changes.All() {
		if c.Action == plan.Delete && c.Addr.Deposed == "" && g.Root.Removal(c.Addr.Config()) == nil {
			leaving[c.Addr.Type] = append(leaving[c.Addr.Type], c)
		}
	}
	type view struct{ typeName, names string }
	indexes, set := map[view]map[string]*lookalikes{}, arguments{}
	var groups []*lookalikes
	for _, c := range p.Changes.All() {
		if c.Action != plan.Create || len(leaving[c.Addr.Type]) == 0 || p.Previous.Get(c.Addr) != nil {
			continue
		}
		names := set.known(g.Resource(c.Addr.Config()), c.After)
		by := view{c.Addr.Type, strings.Join(names, " ")}
		if indexes[by] == nil {
			indexes[by] = map[string]*lookalikes{}
			for _, old := range leaving[by.typeName] {
				look := likeness(old.Before, names)
				if indexes[by][look] == nil {
					indexes[by][look] = &lookalikes{byArguments: len(names) > 0}
				}
				indexes[by][look].leaving = append(indexes[by][look].leaving, old.Addr.Instance)
			}
		}
		if group := indexes[by][likeness(c.After, names)]; group != nil {
			if group.arriving == nil {
				groups = append(groups, group)
			}
			group.arriving = append(group.arriving, c.Addr.Instance)
		}
	}
	return groups
}

// pairs returns nil unless there is one of each, or one block or one module instance has a new name and all else stays.
func (l *lookalikes) pairs() []move {
	if len(l.leaving) != len(l.arriving) {
		return nil
	}
	var moves []move
	isBlock, isModule := true, true
	for i, from := range l.leaving {
		to := l.arriving[i]
		sameModules := from.Module == l.leaving[0].Module && to.Module == l.arriving[0].Module && from.Key == to.Key
		isBlock = isBlock && sameModules && from.Resource == l.leaving[0].Resource && to.Resource == l.arriving[0].Resource
		isModule = isModule && sameModules && from.Resource == to.Resource
		moves = append(moves, move{from, to})
	}
	if len(moves) > 1 && !isBlock && !isModule {
		return nil
	}
	return moves
}
