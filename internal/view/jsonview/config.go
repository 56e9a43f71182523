package jsonview

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/install/versions"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
)

// Configuration writes what a plan has under "configuration".
func Configuration(out io.Writer, tree *config.Tree, schemas schema.Set) error {
	return json.NewEncoder(out).Encode(configurationOf(tree, schemas))
}

type configuration struct {
	Providers map[string]providerConfig `json:"provider_config,omitempty"`
	Root      moduleConfig              `json:"root_module"`

	schemas schema.Set
}

type providerConfig struct {
	Name        string      `json:"name"`
	FullName    string      `json:"full_name"`
	Alias       string      `json:"alias,omitempty"`
	Constraint  string      `json:"version_constraint,omitempty"`
	Module      addr.Module `json:"module_address,omitempty"`
	Expressions expressions `json:"expressions,omitempty"`
}

type moduleConfig struct {
	Outputs   map[string]outputConfig   `json:"outputs,omitempty"`
	Resources []resourceConfig          `json:"resources,omitempty"`
	Calls     map[string]callConfig     `json:"module_calls,omitempty"`
	Variables map[string]variableConfig `json:"variables,omitempty"`
	Actions   []resourceConfig          `json:"actions,omitempty"`
}

type outputConfig struct {
	Sensitive   bool        `json:"sensitive,omitempty"`
	Expression  *expression `json:"expression"`
	DependsOn   []string    `json:"depends_on,omitempty"`
	Description string      `json:"description,omitempty"`
	Deprecated  string      `json:"deprecated,omitempty"`
}

type variableConfig struct {
	Default     json.RawMessage `json:"default,omitempty"`
	Description string          `json:"description,omitempty"`
	Sensitive   bool            `json:"sensitive,omitempty"`
	Deprecated  string          `json:"deprecated,omitempty"`
}

type metaArguments struct {
	Count     *expression `json:"count_expression,omitempty"`
	ForEach   *expression `json:"for_each_expression,omitempty"`
	DependsOn []string    `json:"depends_on,omitempty"`
}

type callConfig struct {
	Source      string       `json:"source"`
	Expressions expressions  `json:"expressions,omitempty"`
	Module      moduleConfig `json:"module"`
	Version     string       `json:"version_constraint,omitempty"`
	metaArguments
}

type resourceConfig struct {
	Address       string              `json:"address"`
	Mode          string              `json:"mode,omitempty"`
	Type          string              `json:"type"`
	Name          string              `json:"name"`
	ProviderKey   string              `json:"provider_config_key"`
	Provisioners  []provisionerConfig `json:"provisioners,omitempty"`
	Expressions   expressions         `json:"expressions,omitempty"`
	SchemaVersion *int64              `json:"schema_version,omitempty"`
	metaArguments
}

type provisionerConfig struct {
	Type        string      `json:"type"`
	Expressions expressions `json:"expressions,omitempty"`
}

func configurationOf(tree *config.Tree, schemas schema.Set) *configuration {
	c := &configuration{Providers: map[string]providerConfig{}, schemas: schemas}
	for name, requirement := range tree.Module.Requirements {
		if requirement.Declared {
			c.provider(tree, config.LocalProvider{Name: name})
		}
	}
	c.Root = c.module(tree)
	return c
}

// provider lists a provider configuration of the module, and returns its key.
func (c *configuration) provider(tree *config.Tree, local config.LocalProvider) string {
	key := strings.TrimPrefix(string(tree.Path)+":", ":") + strings.TrimSuffix(local.Name+"."+local.Alias, ".")
	requirement := tree.Module.Requirements[local.Name]
	if _, listed := c.Providers[key]; listed || requirement == nil {
		return key
	}
	constraints, _ := versions.ParseConstraints(requirement.Constraints...) // the loader has checked them
	p := providerConfig{
		Name: local.Name, FullName: requirement.Provider.String(), Alias: local.Alias,
		Constraint: constraints.String(), Module: tree.Path,
	}
	if block, s := tree.Providers[local], c.schemas[requirement.Provider]; block != nil && s != nil {
		p.Expressions = bodyExpressions(block.Body, s.Config)
	}
	c.Providers[key] = p
	return key
}

// providerKey names the block that configures a resource's provider or else, the outermost module that uses the provider.
func (c *configuration) providerKey(tree *config.Tree, ref config.ProviderRef, binding config.Binding) string {
	owner, local := tree, ref.LocalProvider
	for at := tree; at != nil; at = at.Parent {
		if binding.Block != nil && at.Path == binding.Config.Module {
			return c.provider(at, binding.Block.LocalProvider)
		}
		for _, name := range slices.Sorted(maps.Keys(at.Module.Requirements)) {
			if at != tree && at.Module.Requirements[name].Provider == binding.Config.Provider {
				owner, local = at, config.LocalProvider{Name: name}
			}
		}
	}
	return c.provider(owner, local)
}

func (c *configuration) module(tree *config.Tree) moduleConfig {
	m := moduleConfig{Outputs: map[string]outputConfig{}, Calls: map[string]callConfig{}, Variables: map[string]variableConfig{}}
	for local := range tree.Providers {
		c.provider(tree, local)
	}
	for name, o := range tree.Outputs {
		m.Outputs[name] = outputConfig{o.Sensitive, expressionOf(o.Expr), refNames(o.DependsOn), o.Description, o.Deprecated}
	}
	for name, v := range tree.Variables {
		variable := variableConfig{Description: v.Description, Sensitive: v.Sensitive, Deprecated: v.Deprecated}
		if v.Default != cty.NilVal {
			variable.Default = Value(v.Default)
		}
		m.Variables[name] = variable
	}
	for name, child := range tree.Children {
		call := child.Call
		m.Calls[name] = callConfig{
			call.Source, argumentExpressions(call.Arguments), c.module(child), call.Version, metaOf(call.Repetition, call.DependsOn),
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(tree.Resources), func(a, b addr.Resource) int {
		return cmp.Or(cmp.Compare(a.Mode, b.Mode), cmp.Compare(a.String(), b.String()))
	}) {
		if r := c.resource(tree, tree.Resources[at]); at.Mode == addr.Action {
			m.Actions = append(m.Actions, r)
		} else {
			m.Resources = append(m.Resources, r)
		}
	}
	return m
}

func (c *configuration) resource(tree *config.Tree, r *config.Resource) resourceConfig {
	binding := tree.Bind(r.Provider)
	result := resourceConfig{
		Address: r.Addr.String(), Type: r.Addr.Type, Name: r.Addr.Name,
		ProviderKey: c.providerKey(tree, r.Provider, binding), metaArguments: metaOf(r.Repetition, r.DependsOn),
	}
	if r.Addr.Mode == addr.Action {
		return result
	}
	result.Mode = r.Addr.Mode.String()
	if s := c.schemas.Resource(binding.Config.Provider, r.Addr); s != nil {
		result.Expressions, result.SchemaVersion = bodyExpressions(r.Body, s.Block), &s.Version
	}
	for _, p := range r.Provisioners {
		arguments, _ := p.Body.JustAttributes()
		result.Provisioners = append(result.Provisioners, provisionerConfig{p.Type, argumentExpressions(arguments)})
	}
	return result
}

func metaOf(repetition config.Repetition, dependsOn []addr.Ref) metaArguments {
	telling := func(e *expression) *expression {
		if e == nil || len(e.Constant)+len(e.References) == 0 {
			return nil
		}
		return e
	}
	return metaArguments{telling(expressionOf(repetition.Count)), telling(expressionOf(repetition.ForEach)), refNames(dependsOn)}
}

func refNames(refs []addr.Ref) []string {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return names
}
