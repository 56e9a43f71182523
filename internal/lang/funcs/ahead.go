package funcs

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/value"
)

// An unknown value makes evaluation skip code that the apply will run. To look ahead is to evaluate
// that code all the same, only for the readings that it makes. Its values and errors are dropped.

// aheadName is the entry of a watch's functions that offers those for looking ahead. No expression can spell it.
const aheadName = "\x00functions for looking ahead"

type functionTable = map[string]function.Function

var tableType = cty.Capsule("functions", reflect.TypeFor[functionTable]())

func offering(table func() functionTable) function.Function {
	return function.New(&function.Spec{
		Type: function.StaticReturnType(tableType),
		Impl: func([]cty.Value, cty.Type) (cty.Value, error) { return cty.CapsuleVal(tableType, new(table())), nil },
	})
}

// Ahead returns a child of ctx for looking ahead, or nil where no watch asks for that.
func Ahead(ctx *hcl.EvalContext) *hcl.EvalContext {
	for at := ctx; at != nil; at = at.Parent() {
		if offer, offered := at.Functions[aheadName]; offered {
			table, _ := offer.Call(nil) // it cannot fail
			child := ctx.NewChild()
			child.Functions = *table.EncapsulatedValue().(*functionTable)
			return child
		}
		if _, unwatched := at.Functions["file"]; unwatched {
			break
		}
	}
	return nil
}

// aheadFunctions is nil for a watch that is ahead already, whose templates must go on counting their depth.
func (w *Watch) aheadFunctions(secret bool) functionTable {
	if w.isAhead {
		return nil
	}
	ahead := &Watch{Table: w.Table, Host: w.Host, Optimize: w.Optimize, LookAhead: true, isAhead: true}
	ahead.See = func(reading Reading) error {
		reading.Partial = true
		return w.See(reading)
	}
	return ahead.functions(secret)
}

// renderAhead renders a template as if each of its variables were unknown.
func renderAhead(ahead functionTable, name string, source cty.Value) {
	if !source.HasMark(value.Ephemeral) {
		_, _ = ahead[name].Call([]cty.Value{source, cty.DynamicVal})
	}
}
