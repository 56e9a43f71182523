package funcs

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"

	"loam/internal/value"
)

// Go cannot recover from running out of memory or stack, so short input that would lead there is refused first.
const (
	maxNesting  = 1000
	maxElements = value.MaxElements
)

func limitFor(name string) func(args []cty.Value) error {
	switch name {
	case "concat":
		return limitConcat
	case "flatten":
		return limitFlatten
	case "format", "formatlist":
		return formatLimit(name == "formatlist")
	case "indent":
		return limitIndent
	case "join":
		return limitJoin
	case "jsondecode":
		return limitJSON
	case "jsonencode", "yamlencode":
		return limitEncoding
	case "regexall":
		return limitMatches
	case "replace":
		return limitReplace
	case "setproduct":
		return limitProduct
	case "split":
		return limitSplit
	case "yamldecode":
		return limitYAML
	}
	return nil
}

// checkResult holds every function to the limits, so that none can pass them in small steps.
func checkResult(name string, result cty.Value) error {
	isParsed := name == "jsondecode" || name == "yamldecode" || strings.HasPrefix(name, "provider::")
	if (isParsed || result.Type() == cty.Number) && value.HasOutOfRange(result) {
		return value.ErrNumberRange
	}
	return fitsText(length(result))
}

// parts returns the elements or attributes of v, as far as they are known.
func parts(v cty.Value) []cty.Value {
	v, _ = v.Unmark()
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return nil
	}
	return v.AsValueSlice()
}

func count(v cty.Value) float64 {
	v, _ = v.Unmark()
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return 0
	}
	return float64(v.LengthInt())
}

func fitsElements(size float64) error {
	if size > maxElements {
		return value.ErrTooMany
	}
	return nil
}

func limitConcat(args []cty.Value) error {
	size := 0.0
	for _, arg := range args {
		size += count(arg)
	}
	return fitsElements(size)
}

func limitFlatten(args []cty.Value) error { return fitsElements(flatCount(args[0])) }

func flatCount(v cty.Value) (size float64) {
	switch ty := v.Type(); {
	case !isSequence(ty):
		return 1
	case ty.IsCollectionType() && !isSequence(ty.ElementType()):
		return count(v)
	}
	for _, part := range parts(v) {
		size += flatCount(part)
		if size > maxElements {
			break
		}
	}
	return size
}

func limitSplit(args []cty.Value) error {
	if length(args[1]) < maxElements || !args[0].IsKnown() {
		return nil
	}
	return fitsElements(float64(strings.Count(value.Text(args[1]), value.Text(args[0]))))
}

func limitMatches(args []cty.Value) error {
	if length(args[1]) < maxElements || !args[0].IsKnown() {
		return nil
	}
	found, _ := matches(value.Text(args[0]), value.Text(args[1]))
	return fitsElements(found)
}

func limitProduct(args []cty.Value) error {
	size := 1.0
	for _, arg := range args {
		arg, _ = arg.Unmark()
		if !arg.IsKnown() || arg.IsNull() || !isSequence(arg.Type()) {
			return nil
		}
		size *= float64(arg.LengthInt())
	}
	return fitsElements(size)
}

func tooDeep() error {
	return function.NewArgErrorf(0, "the document is nested more than %d levels deep", maxNesting)
}

func limitJSON(args []cty.Value) error {
	source, depth, quoted := value.Text(args[0]), 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			if depth > maxNesting {
				return tooDeep()
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return nil
}

func limitYAML(args []cty.Value) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(value.Text(args[0])), &document); err != nil {
		if strings.Contains(err.Error(), "exceeded max depth") {
			return tooDeep()
		}
		return nil // the decoder proper reports it
	}
	switch size := measure(&document, map[*yaml.Node]extent{}); {
	case size.depth > maxNesting:
		return tooDeep()
	case size.nodes > maxElements:
		return function.NewArgErrorf(0, "the document's aliases expand too far: %s", value.ErrTooMany)
	}
	return nil
}

// extent is the size of a YAML node with its aliases expanded.
type extent struct{ depth, nodes int }

func measure(node *yaml.Node, anchors map[*yaml.Node]extent) extent {
	if node.Kind == yaml.AliasNode {
		return anchors[node.Alias]
	}
	size := extent{nodes: 1}
	for _, child := range node.Content {
		inner := measure(child, anchors)
		size = extent{max(size.depth, inner.depth), min(size.nodes+inner.nodes, maxElements+1)}
	}
	if node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode {
		size.depth++
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
