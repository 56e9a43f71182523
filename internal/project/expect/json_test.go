package expect

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := creates(`{"s":"é"}`)
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		text, err := saved.NewEncoder().String(strings.ReplaceAll(clean, ",", ",\r\n") + "\r\n")
		if err != nil {
			t.Fatal(err)
		}
		assertDifferences(t, "", Compare(parsed(t, text), parsed(t, clean)))
	}
}

func TestWhatIsNoPlanIsRefused(t *testing.T) {
	good := creates(`{"s":"canary"}`)
	cases := map[string]string{
		" \n":                         "empty",
		"Terraform will perform":      "neither JSON",
		"{}":                          "not a JSON plan",
		"[]":                          "not a JSON plan",
		"null":                        "not a JSON plan",
		`{"format_version":"1.0"}`:    "prints the state",
		`{"version":4,"lineage":"l"}`: "it is a state",
		`{"format_version":"1.0","values":{"root_module":{}}}`: "prints the state",
		`{"@level":"info"}` + "\n" + `{"@level":"info"}`:       "plan -json",
		strings.Replace(good, "1.2", "2.0", 1):                 `format_version "2.0"`,
		strings.Replace(good, "1.2", "0.1", 1):                 `format_version "0.1"`,
		document(`"errored":true`):                             "ended with an error",
		document(`"resource_changes":"canary"`):                "wrong type",
		resources(`"change":{}`):                               "no action",
		document(`"output_changes":{"o":{}}`):                  "no action",
		good + good:                                            "other text follows",
		creates(strings.Repeat("[", 1_000_000)):                "neither JSON",
	}
	for size := 1; size < len(good); size++ {
		cases[good[:size]] = "cut short"
	}
	for text, want := range cases {
		_, err := ParseJSON([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%.80s: %v", text, err)
		}
	}
}
