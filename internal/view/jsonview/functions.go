package jsonview

import (
	"io"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/provider/schema"
)

// Signature describes a function in a diagnostic.
type Signature struct {
	Name     string      `json:"name"`
	Params   []parameter `json:"params"`
	Variadic *parameter  `json:"variadic_param,omitempty"`
	Returns  cty.Type    `json:"return_type"`
}

type parameter struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Nullable    bool     `json:"is_nullable,omitempty"`
	Type        cty.Type `json:"type"`
}

type functionDoc struct {
	Description string      `json:"description,omitempty"`
	Summary     string      `json:"summary,omitempty"`
	Deprecation string      `json:"deprecation_message,omitempty"`
	Returns     cty.Type    `json:"return_type"`
	Params      []parameter `json:"parameters,omitempty"`
	Variadic    *parameter  `json:"variadic_parameter,omitempty"`
}

// SignatureOf describes f.
func SignatureOf(name string, f function.Function) *Signature {
	describe := func(p function.Parameter) parameter {
		return parameter{p.Name, p.Description, p.AllowNull, evaluated(p.Type)}
	}
	s := &Signature{Name: name, Params: []parameter{}, Returns: cty.DynamicPseudoType}
	var types []cty.Type
	for _, p := range f.Params() {
		s.Params, types = append(s.Params, describe(p)), append(types, p.Type)
	}
	if p := f.VarParam(); p != nil {
		s.Variadic, types = new(describe(*p)), append(types, p.Type)
	}
	if returns, err := f.ReturnType(types); err == nil {
		s.Returns = returns
	}
	return s
}

// ParamNames returns "a, b, c...".
func (s *Signature) ParamNames() string {
	var names []string
	for _, p := range s.Params {
		names = append(names, p.Name)
	}
	if s.Variadic != nil {
		names = append(names, s.Variadic.Name+"...")
	}
	return strings.Join(names, ", ")
}

// Functions writes what `metadata functions -json` prints.
func Functions(out io.Writer, table map[string]function.Function) error {
	all := make(map[string]functionDoc, len(table))
	for name, f := range table {
		s := SignatureOf(name, f)
		all[name] = functionDoc{Description: f.Description(), Returns: s.Returns, Params: s.Params, Variadic: s.Variadic}
	}
	return document(out, func(w *writer) {
		w.member("format_version", "1.0")
		w.member("function_signatures", all)
	})
}

// evaluated stands in for the type of an argument that try and can take as an expression.
func evaluated(ty cty.Type) cty.Type {
	if ty.IsCapsuleType() {
		return cty.DynamicPseudoType
	}
	return ty
}

func providerFunctions(declared map[string]*schema.Function) map[string]functionDoc {
	describe := func(p schema.Param) parameter { return parameter{p.Name, p.Description, p.AllowNull, p.Type} }
	all := make(map[string]functionDoc, len(declared))
	for name, f := range declared {
		described := functionDoc{Description: f.Description, Summary: f.Summary, Deprecation: f.DeprecationMessage, Returns: f.Returns}
		for _, p := range f.Params {
			described.Params = append(described.Params, describe(p))
		}
		if f.Variadic != nil {
			described.Variadic = new(describe(*f.Variadic))
		}
		all[name] = described
	}
	return all
}
