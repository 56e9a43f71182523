package nesting_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/lang/nesting"
)

func summary(diags hcl.Diagnostics) string {
	if len(diags) == 0 {
		return ""
	}
	return diags[0].Summary
}

// shape is text that grows by repeating open and close around a core.
type shape struct{ before, open, core, close, after string }

func (s shape) text(n int) []byte {
	return []byte(s.before + strings.Repeat(s.open, n) + s.core + strings.Repeat(s.close, n) + s.after)
}

func TestDepth(t *testing.T) {
	for name, s := range map[string]shape{
		"blocks":        {"", "b {\n", "", "}\n", ""},
		"tuples":        {"b {\na = ", "[", "1", "]", "\n}"},
		"objects":       {"a = ", "{ k = ", "1", "}", ""},
		"calls":         {"a = ", "f(1, ", "1", ")", ""},
		"negation":      {"a = ", "!", "true", "", ""},
		"minus":         {"a = 1 - ", "- ", "1", "", ""},
		"conditionals":  {"a = ", "b ? 1 : ", "2", "", ""},
		"over lines":    {"a = ", "(\n", "2", ")", ""},
		"interpolation": {"a = ", `"${`, "1", `}"`, ""},
		"heredocs":      {"a = ", "<<E\n${", "1", "}\nE\n", ""},
		"directives":    {`a = "`, "%{if a}", "x", "%{endif}", `"`},
		"after a text":  {"t = <<-E\n \" /*\n  E\na = ", "[", "", "", ""},
	} {
		if got := summary(nesting.Config(s.text(nesting.MaxDepth-1), "f")); got != "" {
			t.Errorf("%s within the limit: %s", name, got)
		}
		if got := summary(nesting.Config(s.text(nesting.MaxDepth+1), "f")); got != "Nesting too deep" {
			t.Errorf("%s beyond the limit: %q", name, got)
		}
	}
}

func TestChains(t *testing.T) {
	for name, s := range map[string]shape{
		"sum":              {"a = ", "1+", "1", "", ""},
		"difference":       {"a = ", "1-", "1", "", ""},
		"logic over lines": {"a = (", "b &&\n", "b", "", ")"},
		"in a for":         {"a = { for k in l : k => ", "1 +\n", "1", "", "}"},
		"indexes":          {"a = b", "[c]", "", "", ""},
		"splats":           {"a = b", "[*]", "", "", ""},
		"stacked":          {"a = (", "1+", "1)", "+1", ""},
	} {
		if got := summary(nesting.Config(s.text(nesting.MaxChain/3), "f")); got != "" {
			t.Errorf("%s within the limit: %s", name, got)
		}
		if got := summary(nesting.Config(s.text(nesting.MaxChain+1), "f")); got != "Expression too long" {
			t.Errorf("%s beyond the limit: %q", name, got)
		}
	}
}

func TestBreadthIsFree(t *testing.T) {
	for name, s := range map[string]shape{
		"arguments":  {"", "a = !b ? -1 : c.d[e]\n", "", "", ""},
		"elements":   {"a = [", "b ? -1 : c.d, ", "", "", "]"},
		"properties": {"a = {\n", "\"k\" : b ? 1 : c.d # note\n", "", "", "}"},
		"string":     {`a = "`, `([{\"$${-`, "", "", `"`},
		"template":   {`a = "`, "${a.b}%{if c}d%{endif}", "", "", `"`},
		"heredoc":    {"a = <<EOT\n", "([{\" EOT\n", "", "", "EOT\n"},
		"comments":   {"", "# ((\n// [[\n/* {{ */", "", "", ""},
	} {
		if got := summary(nesting.Config(s.text(2*nesting.MaxChain), "f")); got != "" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestJSON(t *testing.T) {
	for s, want := range map[shape]string{
		{"", "[", "", "]", ""}:               "Nesting too deep",
		{"", `{"a":`, "1", "}", ""}:          "Nesting too deep",
		{`["${`, `\u0028`, "1", ")", `}"]`}:  "Nesting too deep",
		{`["`, `[{\"`, "", "", `"]`}:         "",
		{"[", `{"a":[1]},`, "1", "", "]"}:    "",
		{`["${/*`, "x", "", "", `", "end"]`}: "",
	} {
		if got := summary(nesting.JSON(s.text(nesting.MaxDepth+1), "f")); got != want {
			t.Errorf("%v: got %q, want %q", s, got, want)
		}
	}
}

func TestPlace(t *testing.T) {
	diags := nesting.Config([]byte("a = 1\né = 2 /* open"), "main.tf")
	if len(diags) != 1 || diags[0].Subject.String() != "main.tf:2,7-8" {
		t.Errorf("got %v", diags)
	}
}

func TestZeroBytes(t *testing.T) {
	for text, want := range map[string]string{"a\x00=\x001\x00": "Invalid character encoding", "a = \"\x00\" # \x00": ""} {
		if got := summary(nesting.Config([]byte(text), "f")); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	for literal, isRefused := range map[string]bool{
		"1e10000": false, "1.5E-9999": false, "0e100000000": false, `"12e45678901"`: false, `"${a12e45678901}"`: false,
		"1e100000000": true, "-1.5E+20000": true, "1e-100000000": true, `"${1e100000000}"`: true, strings.Repeat("9", 20000): true,
	} {
		native, inJSON := nesting.Config([]byte("a = "+literal), "f"), nesting.JSON([]byte(`{"a": `+literal+"}"), "f")
		for _, diags := range []hcl.Diagnostics{native, inJSON} {
			if got := summary(diags); (got == "Number out of range") != isRefused {
				t.Errorf("%.30s: %q", literal, got)
			}
		}
	}
}
