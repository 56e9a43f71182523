package diagview

import (
	"bytes"
	"testing"

	"loam/internal/lang/config"
)

// Parsing one of these files to find the snippet's context would overflow the stack.
func TestFileBeyondTheLimits(t *testing.T) {
	deep := bytes.Repeat([]byte("["), 4<<20)
	for name, text := range map[string][]byte{"a.tf": append([]byte("a = "), deep...), "a.tf.json": deep} {
		_, diags := config.Parse(text, name)
		described := Describe(diags, Sources{Files: map[string][]byte{name: text}})
		if len(described) != 1 || described[0].Snippet == nil || len(described[0].Snippet.Code) > maxSnippet {
			t.Errorf("%s: want one diagnostic with a short snippet", name)
		}
	}
}
