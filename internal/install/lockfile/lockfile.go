// Package lockfile reads and writes .terraform.lock.hcl, byte for byte as Terraform and OpenTofu do.
package lockfile

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/install/versions"
	"loam/internal/lang/nesting"
)

// Name is the lock file's name in a root module.
const Name = ".terraform.lock.hcl"

// Hash is a package's checksum with its scheme: "h1:" of the unpacked files, or "zh:" of the zip archive.
type Hash string

// OfContent reports whether the hash is of the unpacked files.
func (h Hash) OfContent() bool { return strings.HasPrefix(string(h), "h1:") }

// Union returns the hashes of all lists, sorted and without repeats.
func Union(lists ...[]Hash) []Hash {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Entry is the selection for one provider.
type Entry struct {
	Version     versions.Version
	Constraints string // a note for readers; it decides nothing
	Hashes      []Hash // sorted; where there are none, any package is accepted
}

// Equal reports whether both entries would be written alike.
func (e Entry) Equal(other Entry) bool {
	return e.Version.String() == other.Version.String() && e.Constraints == other.Constraints && slices.Equal(e.Hashes, other.Hashes)
}

// File is the content of a lock file.
type File map[addr.Provider]Entry

// Providers returns the locked providers in order.
func (f File) Providers() []addr.Provider {
	return slices.SortedFunc(maps.Keys(f), addr.Provider.Compare)
}

// Parse reads a lock file. The name is for messages.
func Parse(name string, text []byte) (File, diag.List) {
	if diags := nesting.Config(text, name); diags.HasErrors() {
		return nil, diags
	}
	parsed, diags := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	// Both tools reserve module blocks for a later version, and pass over them.
	content, diags := parsed.Body.Content(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "provider", LabelNames: []string{"source"}}, {Type: "module", LabelNames: []string{"path"}},
	}})
	file := File{}
	for _, block := range content.Blocks.OfType("provider") {
		provider, err := addr.ParseProvider(block.Labels[0])
		if _, repeated := file[provider]; repeated {
			diags = append(diags, diag.ErrorAt(block.DefRange, "Provider is locked twice",
				"There are two blocks for %s. Remove one.", provider)...)
		} else if err != nil || provider.Host == "" || provider == addr.Builtin() {
			diags = append(diags, diag.ErrorAt(block.LabelRanges[0], "Invalid provider in the lock file",
				`A lock file names an installable provider in full, as "hostname/namespace/name".`)...)
		}
		entry, more := parseEntry(block)
		file[provider], diags = entry, append(diags, more...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return file, diags
}

func parseEntry(block *hcl.Block) (Entry, diag.List) {
	var raw struct {
		Version     string `hcl:"version"`
		Constraints string `hcl:"constraints,optional"`
		Hashes      []Hash `hcl:"hashes,optional"`
	}
	if diags := gohcl.DecodeBody(block.Body, nil, &raw); diags.HasErrors() {
		return Entry{}, diags
	}
	version, err := versions.Parse(raw.Version)
	if err != nil {
		return Entry{}, diag.ErrorAt(block.DefRange, "Invalid version in the lock file", "%s.", err)
	}
	for _, hash := range raw.Hashes {
		if strings.Index(string(hash), ":") < 1 {
			return Entry{}, diag.ErrorAt(block.DefRange, "Invalid checksum in the lock file",
				`%q does not say what kind it is, as with "h1:" in front.`, hash)
		}
	}
	return Entry{version, raw.Constraints, Union(raw.Hashes)}, nil
}

const header = "# This file is maintained automatically by \"%s init\".\n# Manual edits may be lost in future updates.\n"

// Format returns the file's text. Its first line names the tool whose host the providers have,
// so that switching tools adds no noise to a diff.
func (f File) Format() []byte {
	tool := "terraform"
	var body bytes.Buffer
	for _, provider := range f.Providers() {
		if provider.Host == addr.OpenTofuHost {
			tool = "tofu"
		}
		entry := f[provider]
		fmt.Fprintf(&body, "\nprovider %s {\nversion = %s\n", quote(provider.String()), quote(entry.Version.String()))
		if entry.Constraints != "" {
			fmt.Fprintf(&body, "constraints = %s\n", quote(entry.Constraints))
		}
		if len(entry.Hashes) > 0 {
			body.WriteString("hashes = [\n")
			for _, hash := range entry.Hashes {
				fmt.Fprintf(&body, "%s,\n", quote(string(hash)))
			}
			body.WriteString("]\n")
		}
		body.WriteString("}\n")
	}
	return hclwrite.Format(append(fmt.Appendf(nil, header, tool), body.Bytes()...))
}

func quote(text string) []byte { return hclwrite.TokensForValue(cty.StringVal(text)).Bytes() }
