package cliconfig

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"oras.land/oras-go/v2/registry"

	"loam/internal/addr"
)

var uriVariable = regexp.MustCompile(`\$?(\{\w+\})`)

// NewOCIMirror returns the method for a URI template such as "example.com/{namespace}/{type}".
func NewOCIMirror(template string) (Method, error) {
	method := Method{Kind: OCIMirror, Location: uriVariable.ReplaceAllString(template, "$$$1")}
	_, err := method.Repository(sampleProvider())
	return method, err
}

func sampleProvider() addr.Provider {
	return addr.Provider{Host: addr.OpenTofuHost, Namespace: "namespace", Type: "type"}
}

func templateSymbols(p addr.Provider) map[string]string {
	return map[string]string{"hostname": p.Host, "namespace": p.Namespace, "type": p.Type}
}

func (m Method) template() (hcl.Expression, hcl.Diagnostics) {
	return hclsyntax.ParseTemplate([]byte(m.Location), "", hcl.InitialPos)
}

// Repository returns where an OCI mirror keeps a provider, such as "example.com/mirror/hashicorp/aws".
func (m Method) Repository(provider addr.Provider) (string, error) {
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}}
	for symbol, text := range templateSymbols(provider) {
		scope.Variables[symbol] = cty.StringVal(text)
	}
	var result cty.Value
	template, diags := m.template()
	if !diags.HasErrors() {
		result, diags = template.Value(scope)
	}
	if diags.HasErrors() {
		return "", fmt.Errorf("the repository's template can use only hostname, namespace and type: %s",
			strings.TrimSuffix(diags[0].Detail, "."))
	}
	if result.Type() != cty.String || result.IsNull() || !IsRepository(result.AsString()) {
		return "", fmt.Errorf(`for %s, the repository's template gives no address such as "example.com/mirror/aws": `+
			"a host and a path in lower case, without a scheme, a login or a tag", provider)
	}
	return result.AsString(), nil
}

// IsRepository reports whether text is an OCI registry's host and a path, and nothing more.
func IsRepository(text string) bool {
	host, path, _ := strings.Cut(text, "/")
	return registry.Reference{Registry: host, Repository: path}.Validate() == nil
}

// checkTemplate sees to it that no two providers share a repository.
func (m Method) checkTemplate() error {
	if m.Location == "" {
		return errors.New("a repository_template is needed")
	}
	if _, err := m.Repository(sampleProvider()); err != nil {
		return err
	}
	template, _ := m.template() // it has just been evaluated
	for _, symbol := range []string{"hostname", "namespace", "type"} {
		part := func(p Pattern) string { return templateSymbols(addr.Provider(p))[symbol] }
		varies := len(m.Include) == 0 || slices.ContainsFunc(m.Include, func(p Pattern) bool {
			return part(p) == "*" || cmp.Or(part(p), addr.OpenTofuHost) != cmp.Or(part(m.Include[0]), addr.OpenTofuHost)
		})
		if varies && !slices.ContainsFunc(template.Variables(), func(t hcl.Traversal) bool { return t.RootName() == symbol }) {
			return fmt.Errorf("repository_template must use ${%s}, unless include allows only one", symbol)
		}
	}
	return nil
}
