package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
)

// Fingerprint stands for what a declaration says, after override files. Comments, layout, descriptions, its place
// and the order of its arguments do not count. It holds literals, so it is never shown, and is valid only in this process.
type Fingerprint string

// Fingerprint returns that of the node alone, without what it refers to.
func (n *Node) Fingerprint() Fingerprint {
	switch n.Kind {
	case VariableNode, ValidationNode:
		variable, argument := *n.Variable, (*hcl.Attribute)(nil)
		variable.Description = ""
		if n.In.Call != nil {
			argument = n.In.Call.Arguments[variable.Name]
		}
		return fingerprint(variable, argument)
	case OutputNode:
		output := *n.Output
		output.Description = ""
		return fingerprint(output)
	case CallNode, WholeNode:
		call := *n.Child.Call
		call.Arguments, call.Providers = nil, nil // these count for the variables and resources that use them
		return fingerprint(call, n.Child.Source, n.Child.Version, n.Child.Dir)
	case ResourceNode, TriggerNode:
		resource, binding := *n.Resource, n.In.Bind(n.Resource.Provider)
		resource.Check = nil // it leads back here
		return fingerprint(resource, binding.Config.String(), binding.Key, n.In.ProviderMetas[resource.Provider.Name])
	case CheckNode:
		return fingerprint(n.Check.Asserts)
	}
	return fingerprint(n.Local, n.Provider, n.Import)
}

// DestroyFingerprint returns that of the provisioners which run before an object of the resource is destroyed.
func (t *Tree) DestroyFingerprint(resource addr.ConfigResource) Fingerprint {
	return fingerprint(t.DestroyProvisioners(resource))
}

// fingerprint walks the model by reflection, so that a field which is added to it counts at once.
func fingerprint(parts ...any) Fingerprint {
	var w fingerprinter
	w.write(reflect.ValueOf(parts))
	return Fingerprint(w.String())
}

type fingerprinter struct{ strings.Builder }

func (w *fingerprinter) write(v reflect.Value) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		w.WriteString("nil;")
		return
	}
	switch part := v.Interface().(type) {
	case hcl.Range:
	case cty.Value, cty.Type:
		fmt.Fprintf(w, "%#v;", part)
	case *hclsyntax.Operation:
		fmt.Fprintf(w, "%p;", part)
	case *hclsyntax.ParenthesesExpr:
		w.write(reflect.ValueOf(part.Expression))
	case hcl.Body:
		w.write(reflect.ValueOf(itemsOf(part)))
	case hclsyntax.Expression:
		w.writeParts(v)
	case hcl.Expression:
		w.writeJSON(part)
	default:
		w.writeParts(v)
	}
}

func (w *fingerprinter) writeParts(v reflect.Value) {
	v = reflect.Indirect(v)
	w.WriteString(v.Type().Name() + "(")
	switch v.Kind() {
	case reflect.Struct:
		for field, part := range v.Fields() {
			if field.IsExported() {
				w.write(part)
			} else if !strings.Contains(field.PkgPath, "/hcl/") { // HCL's own are caches and markers
				fmt.Fprintf(w, "%#v;", part)
			}
		}
	case reflect.Slice:
		for _, element := range v.Seq2() {
			w.write(element)
		}
	case reflect.Map:
		var entries []string
		for key, element := range v.Seq2() {
			entries = append(entries, string(fingerprint(key.Interface(), element.Interface())))
		}
		slices.Sort(entries)
		w.WriteString(strings.Join(entries, ""))
	default:
		fmt.Fprintf(w, "%#v", v)
	}
	w.WriteString(")")
}

// writeJSON keeps the order of an object's members, which may be that of blocks.
func (w *fingerprinter) writeJSON(e hcl.Expression) {
	elements, notArray := hcl.ExprList(e)
	pairs, notObject := hcl.ExprMap(e)
	switch {
	case !notArray.HasErrors():
		w.write(reflect.ValueOf(elements))
	case !notObject.HasErrors():
		w.WriteString("object")
		w.write(reflect.ValueOf(pairs))
	default:
		if written, diags := e.Value(nil); diags.HasErrors() { // without a scope, a string is not read as a template
			fmt.Fprintf(w, "%#v;", e)
		} else {
			fmt.Fprintf(w, "json %#v;", written)
		}
	}
}
