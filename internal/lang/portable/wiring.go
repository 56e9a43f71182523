package portable

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
)

func providerKeys(m *module) (found []finding) {
	note := func(ref config.ProviderRef) {
		if ref.Key != nil {
			found = append(found, finding{place: ref.Range})
		}
	}
	for _, r := range m.tree.Resources {
		note(r.Provider)
	}
	for _, call := range m.tree.Calls {
		for _, passed := range call.Providers {
			note(passed)
		}
	}
	for _, i := range m.tree.Imports {
		note(i.Provider)
	}
	return found
}

func underscoredNamespaces(m *module) (found []finding) {
	for _, block := range selectAll(m.files, "terraform/required_providers") {
		entries, _ := block.body.JustAttributes()
		for _, entry := range entries {
			if source := member(entry.Expr, "source"); source != nil && strings.Contains(path.Base(path.Dir(text(source))), "_") {
				found = append(found, finding{place: source.Range()})
			}
		}
	}
	return found
}

func attributeDependencies(m *module) (found []finding) {
	for _, output := range m.tree.Outputs {
		for _, ref := range output.DependsOn {
			if len(ref.Rest) > 0 {
				found = append(found, finding{place: ref.Range})
			}
		}
	}
	return found
}

func prefixedAddresses(paths ...string) finder {
	return func(m *module) (found []finding) {
		for _, address := range selectAll(m.files, paths...) {
			if prefix := modeOf(address.expr); prefix != "" && prefix != "data" {
				found = append(found, finding{address.place, prefix})
			}
		}
		return found
	}
}

// modeOf returns the word before a resource's type in an address, or "".
func modeOf(address hcl.Expression) string {
	traversal, diags := hcl.AbsTraversalForExpr(address)
	if diags.HasErrors() {
		return ""
	}
	names := []string{traversal.RootName()}
	for _, step := range traversal {
		if attribute, is := step.(hcl.TraverseAttr); is {
			names = append(names, attribute.Name)
		}
	}
	for len(names) > 2 && names[0] == "module" {
		names = names[2:]
	}
	if len(names) != 3 {
		return ""
	}
	return names[0]
}

// computedImportKeys finds each key that is no literal or, under for_each, needs more than each and operators.
func computedImportKeys(m *module) (found []finding) {
	for _, i := range m.tree.Imports {
		_, faults := hcl.AbsTraversalForExpr(i.To)
		if i.ForEach != nil {
			faults = nil
			for _, index := range config.Find[*hclsyntax.IndexExpr](config.CodeIn(i.To)) {
				_, more := index.Key.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"each": cty.DynamicVal}})
				faults = append(faults, more...)
			}
		}
		if faults.HasErrors() {
			found = append(found, finding{place: i.To.Range()})
		}
	}
	return found
}

func builtinIdentities(m *module) (found []finding) {
	for _, i := range m.tree.Imports {
		if i.Identity != nil && i.Resource.Type == "terraform_data" {
			found = append(found, finding{place: i.Identity.Range()})
		}
	}
	return found
}

// unconfiguredPasses finds a default configuration that is passed on, although it is only inherited or implied.
func unconfiguredPasses(m *module) (found []finding) {
	for _, call := range m.tree.Calls {
		for _, ref := range call.Providers {
			if ref.Alias == "" && !configures(m.tree, m.tree.ProviderFor(ref.Name)) {
				found = append(found, finding{ref.Range, ref.Name})
			}
		}
	}
	return found
}

func configures(t *config.Tree, provider addr.Provider) bool {
	is := func(name config.LocalProvider) bool { return name.Alias == "" && t.ProviderFor(name.Name) == provider }
	for name := range t.Providers {
		if is(name) {
			return true
		}
	}
	if t.Call != nil {
		return slices.ContainsFunc(slices.Collect(maps.Keys(t.Call.Providers)), is)
	}
	for _, required := range t.Module.Requirements {
		if required.Declared && required.Provider == provider {
			return true
		}
	}
	return false
}

func ociSources(m *module) []finding {
	if m.tree.Call != nil && strings.HasPrefix(strings.ToLower(m.tree.Source), "oci:") {
		return []finding{{place: m.tree.Call.SourceExpr.Range()}}
	}
	return nil
}

// escapingSources follows the local sources from the nearest module that was downloaded.
func escapingSources(m *module) []finding {
	inPackage, t := ".", m.tree
	for ; t.Parent != nil && config.IsLocalSource(t.Source); t = t.Parent {
		inPackage = path.Join(strings.ReplaceAll(t.Source, `\`, "/"), inPackage)
	}
	if t.Parent == nil || t == m.tree {
		return nil
	}
	address, _, _ := strings.Cut(t.Source, "?")
	_, folder, _ := strings.Cut(strings.Replace(address, "://", ":", 1), "//")
	if strings.HasPrefix(path.Join(folder, inPackage)+"/", "../") {
		return []finding{{place: m.tree.Call.SourceExpr.Range()}}
	}
	return nil
}

// narrowedLinks finds references that the graph had to narrow to avoid a cycle. The root stands for its tree.
func narrowedLinks(isNarrowed func(*config.Node, config.Link) bool) finder {
	return inRoot(func(m *module) (found []finding) {
		graph, diags := config.NewGraph(m.tree)
		if diags.HasErrors() {
			return nil
		}
		for _, node := range graph.Nodes {
			for _, link := range node.Links {
				if isNarrowed(node, link) {
					found = append(found, finding{link.Range, link.Name})
				}
			}
		}
		return found
	})
}

func skipsWholeModule(_ *config.Node, link config.Link) bool {
	return link.IndexedOutput != "" && link.Target.Kind == config.OutputNode
}

func skipsValidation(from *config.Node, link config.Link) bool {
	to := link.Target
	return from.Kind == config.ValidationNode && to.Kind == config.VariableNode &&
		to.Variable != from.Variable && len(to.Variable.Validations) > 0
}

// splitProviders finds a source at the other tool's registry, where the tree also names that provider without a host.
func splitProviders(m *module) (found []finding) {
	foreign := addr.TerraformHost
	if m.target.tool == terraform {
		foreign = addr.OpenTofuHost
	}
	var spelled []*config.Requirement
	named := map[addr.Provider]bool{}
	for _, t := range m.tree.All() {
		written, _ := m.Loader.Module(t.Dir) // the tree's copy has every host filled in
		for _, required := range written.Requirements {
			if named[required.Provider] = true; required.Provider.Host == foreign {
				spelled = append(spelled, required)
			}
		}
	}
	for _, required := range spelled {
		if bare := (addr.Provider{Namespace: required.Provider.Namespace, Type: required.Provider.Type}); named[bare] {
			found = append(found, finding{required.Range, required.Provider.String()})
		}
	}
	return found
}

// unsuppliedAliases finds the root's uses of a configuration that only a caller could give it.
func unsuppliedAliases(m *module) (found []finding) {
	for _, r := range m.tree.Resources {
		if m.tree == m.Root && r.Provider.Alias != "" && m.tree.Bind(r.Provider).Block == nil {
			found = append(found, finding{r.Provider.Range, r.Provider.String()})
		}
	}
	return found
}

func provisionerCycles(m *module) (found []finding) {
	for address, r := range m.tree.Resources {
		if r.ForEach == nil && (r.Count == nil || isAtMostOne(r.Count)) {
			continue
		}
		for _, e := range config.CodeOf(r.Provisioners).Arguments() {
			refs, _ := config.ExprRefs(e)
			for _, ref := range refs {
				if ref.Kind == addr.RefResource && ref.Resource == address && ref.Key.IsNone() && len(ref.Rest) == 0 {
					found = append(found, finding{ref.Range, address.String()})
				}
			}
		}
	}
	return found
}

func isAtMostOne(count hcl.Expression) bool {
	if choice, is := count.(*hclsyntax.ConditionalExpr); is {
		return isAtMostOne(choice.TrueResult) && isAtMostOne(choice.FalseResult)
	}
	v, _ := count.Value(nil)
	return isNumber(v) && v.LessThanOrEqualTo(cty.NumberIntVal(1)).True()
}

func deadTriggers(m *module) (found []finding) {
	for _, r := range m.tree.Resources {
		for _, e := range r.ReplaceTriggeredBy {
			refs, _ := config.ExprRefs(e)
			for _, ref := range refs {
				block := m.blockOf(m.tree, m.tree.Resources[ref.Resource])
				if access, isAfterKey := e.(*hclsyntax.RelativeTraversalExpr); isAfterKey && len(ref.Rest) == 0 {
					ref.Rest = access.Traversal
				}
				if block != nil && block.CheckTraversal(ref.Rest).HasErrors() {
					found = append(found, finding{e.Range(), ref.Resource.String()})
				}
			}
		}
	}
	return found
}

// blockOf returns a resource's schema. It is nil where the resource is, or where only a test's module needs its provider.
func (in Input) blockOf(t *config.Tree, r *config.Resource) *schema.Block {
	if r == nil || in.Schemas[t.ProviderFor(r.Provider.Name)] == nil {
		return nil
	}
	if declared := in.Schemas.Resource(t.ProviderFor(r.Provider.Name), r.Addr); declared != nil {
		return declared.Block
	}
	return nil
}
