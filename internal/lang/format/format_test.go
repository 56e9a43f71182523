package format_test

import (
	"strings"
	"testing"

	"loam/internal/lang/format"
)

func TestSource(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"layout":              {"b {\nx=1\nlong=2\n}\n", "b {\n  x    = 1\n  long = 2\n}\n"},
		"labels":              {"b one /* c */ \"two\" {}\n", "b \"one\" \"two\" {}\n"},
		"labels with signs":   {"b \"a$b\" \"$${c}\" {}\n", "b \"a$b\" \"$${c}\" {}\n"},
		"interpolation":       {`a = "${f("${b}")}"`, `a = f("${b}")`},
		"two interpolations":  {`a = "${b}${c}"`, `a = "${b}${c}"`},
		"inside a list":       {`a = ["${b}"]`, `a = ["${b}"]`},
		"on its own line":     {"a = \"${\nb\n}\"\n", "a = b\n"},
		"several lines":       {"a = \"${b ?\nc : d}\"\n", "a = (b ?\nc : d)\n"},
		"has parentheses":     {"a = \"${(b +\nc)}\"\n", "a = (b +\nc)\n"},
		"only seems to":       {"a = \"${(b)\n+ (c)}\"\n", "a = ((b)\n+ (c))\n"},
		"comment in one line": {"b { a = \"${c # d\n}\" }\n", "b { a = \"${c # d\n}\" }\n"},
		"bare type":           {"variable \"v\" { type = set }\n", "variable \"v\" { type = set(any) }\n"},
		"quoted type":         {"variable \"v\" { type = \"map\" }\n", "variable \"v\" { type = map(string) }\n"},
		"another type":        {"output \"v\" { type = \"map\" }\n", "output \"v\" { type = \"map\" }\n"},
		"line endings":        {"a=1\r\nb=2\r\n", "a = 1\r\nb = 2\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, in := range []string{c.in, c.want} {
				if got, diags := format.Source([]byte(in), "a.tf"); diags.HasErrors() || string(got) != c.want {
					t.Errorf("%q gave %q (%v), want %q", in, got, diags, c.want)
				}
			}
		})
	}
}

func TestSourceRefuses(t *testing.T) {
	for in, want := range map[string]string{
		"a = \n":                           "Invalid expression",
		"a = " + strings.Repeat("[", 5000): "Nesting too deep",
	} {
		got, diags := format.Source([]byte(in), "a.tf")
		if got != nil || len(diags) == 0 || diags[0].Summary != want {
			t.Errorf("got %q and %v, want %s", got, diags, want)
		}
	}
}
