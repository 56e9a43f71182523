package funcs

import (
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func clockFunc(description string, known bool, now func() time.Time) function.Function {
	return unstable(known, fixed(description, cty.String, nil, func([]cty.Value) (cty.Value, error) {
		return cty.StringVal(now().UTC().Format(time.RFC3339)), nil
	}))
}

func timeCompareFunc() function.Function {
	const description = "Returns -1, 0 or 1 as the first time is before, at or after the second."
	in := params{param("timestamp_a", cty.String), param("timestamp_b", cty.String)}
	return function.New(fixed(description, cty.Number, in, func(args []cty.Value) (_ cty.Value, err error) {
		var times [2]time.Time
		for i, arg := range args {
			times[i], err = time.Parse(time.RFC3339, arg.AsString())
			if err != nil {
				return cty.NilVal, function.NewArgErrorf(i, "write the time in RFC 3339 form, as in 2006-01-02T15:04:05Z")
			}
		}
		return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
	}))
}
