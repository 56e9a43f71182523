package layout

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/host/textfile"
	"loam/internal/project"
)

// Find reads loam.hcl and finds the roots at or below the folder of base.Host. Each root's options start from base.
func Find(base project.Options) (*Layout, diag.List) {
	text, err := textfile.Read(base.Host.Path(settingsFile))
	if _, linkErr := os.Lstat(base.Host.Path(settingsFile)); err != nil && !errors.Is(linkErr, fs.ErrNotExist) {
		return nil, diag.FromError("Failed to read "+settingsFile, base.Host.AsGiven(settingsFile, err))
	}
	return findWith(base, text)
}

func findWith(base project.Options, text []byte) (*Layout, diag.List) {
	x, found, diags := rootsOf(base.Host, text)
	if diags.HasErrors() {
		return nil, diags
	}
	l := &Layout{Roots: x.roots, Skipped: x.skipped, base: base, folders: found, settings: x.settings}
	if diags = slices.Concat(x.unmatched, l.checkNames(), l.checkFiles()); diags.HasErrors() {
		return nil, firstAtEachPlace(diags)
	}
	if len(l.Roots) == 0 {
		return nil, append(l.Skipped, diag.Errorf("No roots found",
			"No folder at or below this one has a backend block or a local state. Give each root a backend block, "+
				"or name them in %s:\n  root \"all\" {\n    path = \"envs/*\"\n  }", settingsFile)...)
	}
	if diags = slices.Concat(l.checkVariables(), l.resolveAfter()); diags.HasErrors() {
		return nil, firstAtEachPlace(diags)
	}
	l.giveOptions()
	return l, nil
}

func rootsOf(h host.Host, text []byte) (*expansion, *folders, diag.List) {
	s, diags := parseSettings(h, text)
	if diags.HasErrors() {
		return nil, nil, firstAtEachPlace(diags)
	}
	found, diags := discover(h, s.ignore)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	x := expand(s, found)
	return x, found, firstAtEachPlace(x.diags)
}

// firstAtEachPlace keeps one fault of a block from being told once for each of its roots.
func firstAtEachPlace(diags diag.List) diag.List {
	seen := map[hcl.Range]bool{}
	return diag.Tidy(slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		if d.Subject == nil {
			return false
		}
		defer func() { seen[*d.Subject] = true }()
		return seen[*d.Subject]
	}))
}

func (l *Layout) checkNames() (diags diag.List) {
	for i := 1; i < len(l.Roots); i++ {
		if first, second := l.Roots[i-1], l.Roots[i]; first.Name == second.Name { // those of blocks stand first
			other := "the folder " + second.Dir
			if second.given.block != nil {
				other = "the block at " + Line(second.given.block.place)
			}
			diags = append(diags, diag.ErrorAt(first.given.block.place, "Two roots with one name",
				"This block and %s both give a root named %q. Change a label, a path or a key of for_each.", other, first.Name)...)
		}
	}
	return diags
}

func (l *Layout) checkFiles() (diags diag.List) {
	h := l.base.Host
	for _, a := range l.base.Assignments {
		if a.IsFile && a.Content == nil && !isFile(h, a.Text) { // a pipe would be empty for all roots but the first
			diags = append(diags, diag.Errorf("Invalid -var-file option",
				"There is no regular file %q. For many roots, it is relative to the estate's folder.", a.Text)...)
		}
	}
	for _, r := range l.Roots {
		for argument, files := range map[string][]string{"backend_config": r.given.backendFiles(), "var_files": r.given.varFiles} {
			if i := slices.IndexFunc(files, func(file string) bool { return !isFile(h.In(r.Dir), file) }); i >= 0 {
				diags = append(diags, r.fileNotFound(argument, files[i])...)
			}
		}
		diags = append(diags, r.checkBackendNames()...)
	}
	return diags
}

var settingsFileName = regexp.MustCompile(`^[^:@]*\.(hcl|tfvars|tfbackend|json|conf|config)$`)

// fileNotFound quotes an entry of backend_config only where it cannot be a mistyped setting.
func (r *Root) fileNotFound(argument, file string) diag.List {
	const summary, base = "File not found", "The path is relative to the root's folder, %s."
	place := r.given.placeOf(argument)
	if argument == "backend_config" && (slices.Contains(r.given.secrets, file) || !settingsFileName.MatchString(file)) {
		return diag.ErrorAt(place, summary,
			"An entry for the root %q is neither NAME=VALUE nor a file. It is not shown, since it may be a secret. "+base, r.Name, r.Dir)
	}
	return diag.ErrorAt(place, summary, "The root %q has no file %q. "+base, r.Name, file, r.Dir)
}

// checkBackendNames refuses the unknown names that the backend's own error must not quote, such as the start of a URL or of a key.
func (r *Root) checkBackendNames() diag.List {
	known := project.BackendArguments(r.folder.backend)
	for _, entry := range r.given.backendConfig {
		name, rest, isPair := strings.Cut(entry, "=")
		if name = strings.TrimSpace(name); !isPair || known == nil || slices.Contains(known, name) {
			continue
		}
		if slices.Contains(r.given.secrets, entry) || !hclsyntax.ValidIdentifier(name) || strings.Trim(rest, "=") == "" {
			return diag.ErrorAt(r.given.placeOf("backend_config"), "Invalid backend_config",
				"An entry for the root %q does not start with an argument of the %q backend. It is not shown, since it may be a secret. "+
					"Write it as NAME=VALUE.", r.Name, r.folder.backend)
		}
	}
	return nil
}

func isFile(h host.Host, path string) bool {
	info, err := os.Stat(h.Path(path))
	return err == nil && info.Mode().IsRegular()
}

// checkVariables refuses a -var that no root declares, and an entry of vars that no root of its block does.
func (l *Layout) checkVariables() (diags diag.List) {
	const summary, detail = "Value for undeclared variable", "%s sets %q, but %s has such a variable. Declare it, or leave the value out.%s"
	for _, a := range l.base.Assignments {
		if a.IsFile {
			continue
		}
		name, invalid := a.Name()
		if hint, isDeclared := declares(l.Roots, name); invalid == nil && !isDeclared {
			invalid = diag.Errorf(summary, detail, "-var", name, "no root", hint)
		}
		diags = append(diags, invalid...)
	}
	type entry struct {
		block *block
		name  string
	}
	given, entries := map[entry][]*Root{}, []entry(nil)
	for _, r := range l.Roots {
		for _, name := range slices.Sorted(maps.Keys(r.given.vars)) {
			e := entry{r.given.block, name}
			if given[e] = append(given[e], r); len(given[e]) == 1 {
				entries = append(entries, e)
			}
		}
	}
	for _, e := range entries {
		if hint, isDeclared := declares(given[e], e.name); !isDeclared {
			place := given[e][0].given.placeOf("vars")
			diags = append(diags, diag.ErrorAt(place, summary, detail, "vars", e.name, "no root of this block", hint)...)
		}
	}
	return diags
}

// declares gives a folder with errors the benefit of the doubt.
func declares(roots []*Root, name string) (hint string, isDeclared bool) {
	var all []string
	for _, r := range roots {
		if r.folder.broken || slices.Contains(r.folder.variables, name) {
			return "", true
		}
		all = append(all, r.folder.variables...)
	}
	return diag.Suggest(name, all), false
}

// resolveAfter gives the roots the edges that loam.hcl states.
func (l *Layout) resolveAfter() (diags diag.List) {
	covered := map[string][]*Root{}
	for _, r := range l.Roots {
		for _, pattern := range r.given.after {
			if _, known := covered[pattern]; !known {
				covered[pattern] = l.covered(pattern)
			}
			if covered[pattern] == nil {
				diags = append(diags, diag.At(r.given.placeOf("after"), l.noRoot("after", pattern))...)
			}
			for _, upstream := range covered[pattern] {
				if upstream != r {
					r.after = append(r.after, Edge{Upstream: upstream.Name, After: true, Range: r.given.placeOf("after")})
				}
			}
		}
	}
	return append(diags, l.checkAfterLoops()...)
}
