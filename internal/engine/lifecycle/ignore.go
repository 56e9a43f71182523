package lifecycle

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/value"
)

// ignoreChanges puts the prior's values, with their marks, at the ignored places of v. As in the reference tools:
//   - a place that either value lacks is left alone, but a map's key comes and goes with the prior's;
//   - a last ["key"] on anything but a map stands for the whole value;
//   - a map's key is not found by .name, and an unknown map is not replaced. These two get a warning.
func ignoreChanges(prior, v cty.Value, ignored []hcl.Traversal) (cty.Value, diag.List) {
	var warnings diag.List
	for _, traversal := range ignored {
		path := value.PathOf(traversal)
		if len(path) == 0 {
			continue
		}
		var futile string
		v, futile = ignore(prior, v, path)
		if futile != "" {
			warnings = append(warnings, diag.WarnAt(traversal.SourceRange(), "Change is not ignored", "%s", futile)...)
		}
	}
	return v, warnings
}

// ignore handles one entry, and says why if it should have had an effect but has none.
func ignore(prior, v cty.Value, path cty.Path) (result cty.Value, futile string) {
	key := cty.NilVal
	if last, ok := path[len(path)-1].(cty.IndexStep); ok && last.Key.Type() == cty.String {
		path, key = path[:len(path)-1], last.Key
	}
	old, oldErr := path.Apply(prior)
	current, err := path.Apply(v)
	switch {
	case oldErr != nil || err != nil:
		return v, dottedKey(prior, v, path)
	case old.RawEquals(current):
		return v, ""
	case current.Type().IsMapType() && !current.IsKnown():
		return v, "This entry of ignore_changes has no effect while the whole map is unknown. " +
			"Write the map so that its keys are known when planning."
	case current.Type().IsMapType() && key != cty.NilVal:
		old = withPriorKey(old, current, key)
	}
	return replaceAt(v, path, old), ""
}

// dottedKey gives the remedy where the path ends in a map's key, written as an attribute, whose value differs.
func dottedKey(prior, v cty.Value, path cty.Path) string {
	parent, key := path[:len(path)-1], keyOf(path[len(path)-1])
	old, oldErr := parent.Apply(prior)
	current, err := parent.Apply(v)
	if oldErr != nil || err != nil || !current.Type().IsMapType() || key.Type() != cty.String {
		return ""
	}
	old, _ = old.UnmarkDeep()
	current, _ = current.UnmarkDeep()
	before, hadBefore := element(old, key)
	after, hasAfter := element(current, key)
	if hadBefore == hasAfter && (!hadBefore || before.RawEquals(after)) {
		return ""
	}
	return "This entry of ignore_changes has no effect, since a map's key needs brackets. " +
		"Write " + value.PathString(parent.Index(key)) + " instead."
}

func withPriorKey(prior, current, key cty.Value) cty.Value {
	plain, marks := current.Unmark()
	plainPrior, _ := prior.Unmark()
	old, hadOld := element(plainPrior, key)
	if _, has := element(plain, key); !has && !hadOld {
		return current
	}
	if hadOld && value.IsSecret(prior) && !value.IsSecret(current) {
		old = old.Mark(value.Hidden) // a part of a secret, which the reference tools would show
	}
	return withElement(plain, key, old).WithMarks(marks)
}

// replaceAt leaves v as it is where the path leads through a set or an unknown value.
func replaceAt(v cty.Value, path cty.Path, part cty.Value) cty.Value {
	if len(path) == 0 {
		return part
	}
	plain, marks := v.Unmark()
	current, found := element(plain, keyOf(path[0]))
	if !found || plain.Type().IsSetType() {
		return v
	}
	return withElement(plain, keyOf(path[0]), replaceAt(current, path[1:], part)).WithMarks(marks)
}

// withElement sets a part of v, or removes a map's element if part is cty.NilVal.
// A part that does not fit v's element type leaves v as it is.
func withElement(v, key, part cty.Value) cty.Value {
	ty := v.Type()
	if ty.IsListType() || ty.IsTupleType() {
		elements := v.AsValueSlice()
		index, _ := key.AsBigFloat().Int64()
		elements[index] = part
		if ty.IsTupleType() {
			return cty.TupleVal(elements)
		} else if cty.CanListVal(elements) {
			return cty.ListVal(elements)
		}
		return v
	}
	members := map[string]cty.Value{}
	if !v.IsNull() && v.LengthInt() > 0 {
		members = v.AsValueMap()
	}
	members[key.AsString()] = part
	if part == cty.NilVal {
		delete(members, key.AsString())
	}
	switch {
	case ty.IsObjectType():
		return cty.ObjectVal(members)
	case len(members) == 0:
		return cty.MapValEmpty(ty.ElementType())
	case cty.CanMapVal(members):
		return cty.MapVal(members)
	}
	return v
}
