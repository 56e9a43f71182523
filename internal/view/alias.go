package view

import (
	"cmp"
	"path/filepath"
	"strings"

	"loam/internal/version"
)

// Alias is the tool whose name Loam was called by, if any. Bots such as Atlantis and tfcmt find their way through a plan
// by a few lines that name that tool, so those lines take the alias. All others, and all JSON, stay as they are.
type Alias string

// The aliases.
const (
	AsTerraform Alias = "Terraform"
	AsOpenTofu  Alias = "OpenTofu"
)

// AliasOf returns the alias that a program's path implies, or "".
func AliasOf(program string) Alias {
	return map[string]Alias{"terraform": AsTerraform, "tofu": AsOpenTofu}[strings.TrimSuffix(filepath.Base(program), ".exe")]
}

func (a Alias) name() string { return cmp.Or(string(a), "Loam") }

// Release returns the first line of `version`.
func (a Alias) Release() string {
	return a.name() + " v" + map[Alias]string{"": version.Loam, AsTerraform: version.Terraform, AsOpenTofu: version.OpenTofu}[a]
}
