package funcs

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/value"
)

// The limits here measure a string before it is built, for the functions whose result can dwarf their arguments.

func fitsText(size float64) error {
	if size > value.MaxText {
		return value.ErrTextTooLong
	}
	return nil
}

func length(v cty.Value) float64 { return float64(len(value.Text(v))) }

// textSize is about the least that any spelling of v takes. It stops counting once that is too much.
func textSize(v cty.Value) float64 {
	size := length(v)
	for _, part := range parts(v) {
		size += 1 + textSize(part)
		if size > value.MaxText {
			break
		}
	}
	return size
}

func limitEncoding(args []cty.Value) error { return fitsText(textSize(args[0])) }

func limitJoin(args []cty.Value) error {
	size := -length(args[0])
	for _, list := range args[1:] {
		for _, item := range parts(list) {
			size += length(args[0]) + length(item)
		}
	}
	return fitsText(size)
}

func limitIndent(args []cty.Value) error {
	spaces, _ := args[0].Unmark()
	if !spaces.IsKnown() || spaces.IsNull() {
		return nil
	}
	width, _ := spaces.AsBigFloat().Float64()
	if width < 0 {
		return function.NewArgErrorf(0, "must not be negative")
	}
	return fitsText(width * float64(strings.Count(value.Text(args[1]), "\n")+1))
}

func limitReplace(args []cty.Value) error {
	subject, sought, size := value.Text(args[0]), value.Text(args[1]), length(args[0])
	pattern, isPattern := betweenSlashes(sought)
	groups := float64(strings.Count(value.Text(args[2]), "$")) // each stands for at most the whole match
	switch {
	case fitsText(size+(size+1)*length(args[2])+size*groups) == nil || !args[1].IsKnown():
		return nil
	case !isPattern:
		return fitsText(size + float64(strings.Count(subject, sought))*(length(args[2])-length(args[1])))
	}
	count, matched := matches(pattern, subject)
	return fitsText(size - matched + count*length(args[2]) + matched*groups)
}

// matches returns the number of matches and their total length, without keeping any.
func matches(pattern, subject string) (count, size float64) {
	if compiled, err := regexp.Compile(pattern); err == nil { // else the function reports it
		compiled.ReplaceAllStringFunc(subject, func(match string) string {
			count, size = count+1, size+float64(len(match))
			return ""
		})
	}
	return count, size
}

// formatLimit serves format, and formatlist, whose strings count together.
func formatLimit(overLists bool) func(args []cty.Value) error {
	verb := regexp.MustCompile(`%%|%[-+# 0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?)`)
	return func(args []cty.Value) error {
		rows := 1.0
		isColumn := func(v cty.Value) bool { return overLists && isSequence(v.Type()) }
		for _, arg := range args[1:] {
			if isColumn(arg) {
				rows = max(rows, count(arg))
			}
		}
		size, position := rows*length(args[0]), 0
		for _, match := range verb.FindAllStringSubmatch(value.Text(args[0]), -1) {
			if match[0] == "%%" {
				continue
			}
			width, _ := strconv.Atoi(match[1]) // Atoi gives the largest int on overflow
			precision, _ := strconv.Atoi(match[2])
			if max(width, precision) > maxElements {
				return function.NewArgErrorf(0, "a width or precision is too large: %s", value.ErrTooMany)
			}
			position++
			if match[3] != "" {
				position, _ = strconv.Atoi(match[3])
			}
			if position < 1 || position >= len(args) {
				return nil // the function reports it
			}
			arg, isNumeric := args[position], strings.ContainsAny(match[4], "bdoxXeEfgG")
			values, uses := []cty.Value{arg}, rows
			if isColumn(arg) {
				values, uses = parts(arg), 1
			}
			for _, v := range values {
				if isNumeric && value.OutOfRange(v) {
					return function.NewArgError(position, value.ErrNumberRange)
				}
				least := max(textSize(v), float64(width))
				if isNumeric {
					least = max(least, float64(precision))
				}
				size += uses * least
				if size > value.MaxText {
					return value.ErrTextTooLong
				}
			}
		}
		return fitsText(size)
	}
}
