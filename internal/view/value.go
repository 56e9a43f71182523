package view

import (
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
	"loam/internal/view/style"
)

// Value writes a value as `console` and `output NAME` do: as an expression that gives it, secrets left out.
func Value(v cty.Value) string {
	var text strings.Builder
	writeValue(&text, v, "")
	return text.String()
}

func writeValue(text *strings.Builder, v cty.Value, indent string) {
	switch ty := v.Type(); {
	case value.IsSecret(v):
		text.WriteString("(sensitive value)")
	case v.HasMark(value.Ephemeral):
		text.WriteString("(ephemeral value)")
	case v.IsMarked():
		unmarked, _ := v.Unmark()
		writeValue(text, unmarked, indent)
	case !v.IsKnown():
		text.WriteString("(known after apply)")
	case v.IsNull():
		text.WriteString(nullText(ty))
	case ty == cty.String:
		text.WriteString(stringText(v.AsString(), indent))
	case ty == cty.Number:
		text.WriteString(value.NumberText(v))
	case ty == cty.Bool:
		text.WriteString(strconv.FormatBool(v.True()))
	case ty.IsCollectionType():
		text.WriteString(converter(ty) + "(")
		writeElements(text, v, indent)
		text.WriteString(")")
	case v.CanIterateElements():
		writeElements(text, v, indent)
	default:
		text.WriteString(ty.FriendlyName())
	}
}

// converter names the function that gives a primitive or a collection its type.
func converter(ty cty.Type) string {
	kind, _, _ := strings.Cut(ty.FriendlyName(), " ")
	return "to" + kind
}

func nullText(ty cty.Type) string {
	switch {
	case ty == cty.DynamicPseudoType:
		return "null"
	case ty.IsPrimitiveType():
		return converter(ty) + "(null)"
	case ty.IsCollectionType():
		return converter(ty) + "(null) /* of " + ty.ElementType().FriendlyName() + " */"
	default:
		return "null /* " + ty.FriendlyName() + " */"
	}
}

func stringText(s, indent string) string {
	if !strings.Contains(s, "\n") {
		return strconv.Quote(s)
	}
	lines := strings.Split(style.Escape(s), "\n")
	taken := map[string]bool{}
	for _, line := range lines {
		taken[strings.TrimSpace(line)] = true
	}
	opener, delimiter := "<<", "EOT"
	for taken[delimiter] {
		delimiter += "_"
	}
	if indent != "" {
		opener = "<<-"
	}
	return opener + delimiter + "\n" + indent + strings.Join(append(lines, delimiter), "\n"+indent)
}

func writeElements(text *strings.Builder, v cty.Value, indent string) {
	keyed, brackets := v.Type().IsObjectType() || v.Type().IsMapType(), "[]"
	if keyed {
		brackets = "{}"
	}
	text.WriteString(brackets[:1])
	for key, element := range v.Elements() {
		text.WriteString("\n  " + indent)
		if keyed {
			text.WriteString(strconv.Quote(key.AsString()) + " = ")
		}
		writeValue(text, element, indent+"  ")
		if !keyed {
			text.WriteString(",")
		}
	}
	if v.LengthInt() > 0 {
		text.WriteString("\n" + indent)
	}
	text.WriteString(brackets[1:])
}
