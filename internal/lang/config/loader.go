package config

import (
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"
	"golang.org/x/sync/errgroup"

	"loam/internal/diag"
	"loam/internal/lang/nesting"
)

// Loader reads each file and folder once. It is safe for concurrent use.
type Loader struct {
	// Query adds the root module's .tfquery.hcl files. Set it before the first call.
	Query bool
	// Syntax is shared with other loaders, and may be nil. Set it before the first call.
	Syntax *Syntax

	files   Files
	parsed  memo[string, *hcl.File]
	modules memo[moduleKey, *Module]

	mu       sync.Mutex
	sources  map[string][]byte
	snapshot map[string][]byte
}

type moduleKey struct {
	dir   string
	query bool
}

// NewLoader returns a loader that reads from files.
func NewLoader(files Files) *Loader {
	return &Loader{files: files, sources: map[string][]byte{}, snapshot: map[string][]byte{}}
}

// Sources returns the text of every file that was read, by path: all of Snapshot, and what File read.
func (l *Loader) Sources() map[string][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := maps.Clone(l.sources)
	maps.Copy(all, l.snapshot)
	return all
}

// Snapshot returns what SnapshotFiles needs to load the same modules again.
// Variable files are not part of it, since they may hold ephemeral values.
func (l *Loader) Snapshot() map[string][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.snapshot)
}

// AddSource adds text that was read elsewhere to Sources, so that diagnostics can quote it.
func (l *Loader) AddSource(path string, text []byte) { l.remember(l.sources, path, text) }

func (l *Loader) remember(in map[string][]byte, path string, text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in[path] = text
}

// File parses a file: as JSON if its name ends in .json, and else in the native syntax.
// The result is never nil, but after an error it may be partial or empty.
func (l *Loader) File(path string) (*hcl.File, diag.List) {
	return l.parsed.get(path, func() (*hcl.File, diag.List) {
		text, err := l.files.Read(path)
		if err != nil {
			return &hcl.File{Body: hcl.EmptyBody()}, diag.Errorf("Failed to read file", "Loam cannot read %q: %s.", path, err)
		}
		file, diags := l.Syntax.parse(text, path)
		l.AddSource(path, file.Bytes)
		return file, diags
	})
}

// Supply makes File take the text for that of a file which it has not read yet.
func (l *Loader) Supply(path string, text []byte) {
	_, _ = l.parsed.get(path, func() (*hcl.File, diag.List) { // File returns the same
		l.AddSource(path, text)
		return l.Syntax.parse(text, path)
	})
}

// Parse is File for text that is already at hand.
func Parse(text []byte, path string) (*hcl.File, diag.List) {
	isJSON, check := strings.HasSuffix(path, ".json"), nesting.Config
	if isJSON {
		check = nesting.JSON
	}
	if diags := check(text, path); diags.HasErrors() {
		return &hcl.File{Body: hcl.EmptyBody(), Bytes: text}, diags
	}
	if isJSON {
		return json.Parse(text, path)
	}
	return hclsyntax.ParseConfig(text, path, hcl.InitialPos)
}

// Module loads one folder as a root module. The result is never nil, but is incomplete after an error.
// Its providers' hosts are as written, and required_version is reported only in place of other errors.
func (l *Loader) Module(dir string) (*Module, diag.List) { return l.module(dir, l.Query) }

func (l *Loader) module(dir string, query bool) (*Module, diag.List) {
	dir = filepath.Clean(dir)
	return l.modules.get(moduleKey{dir, query}, func() (*Module, diag.List) {
		files, diags := l.folder(dir, query)
		module, decoding := decodeModule(dir, files)
		if !diags.HasErrors() { // what follows from a syntax error is noise
			diags = append(diags, decoding...)
		}
		if diags.HasErrors() && len(module.unsupported) > 0 {
			diags = module.unsupported
		}
		return module, diag.Tidy(diags)
	})
}

// moduleFile is one parsed file of a module.
type moduleFile struct {
	path  string
	role  fileRole
	body  hcl.Body
	diags diag.List
}

// folder parses a module's files in parallel, and returns them in the order of their names.
func (l *Loader) folder(dir string, query bool) ([]*moduleFile, diag.List) {
	names, err := l.files.List(dir)
	if err != nil {
		return nil, diag.Errorf("Failed to read module directory", "The folder %q could not be read: %s.", dir, err)
	}
	var files []*moduleFile
	var parsers errgroup.Group
	parsers.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		file := &moduleFile{path: filepath.Join(dir, name), role: roleOf(name, names)}
		if file.role == unrelatedFile || file.role == queryFile && !query {
			continue
		}
		files = append(files, file)
		parsers.Go(func() error {
			parsed, diags := l.File(file.path)
			file.body, file.diags = parsed.Body, diags
			l.remember(l.snapshot, file.path, parsed.Bytes)
			return nil
		})
	}
	_ = parsers.Wait() // failures are the files' diagnostics
	if len(files) == 0 {
		l.remember(l.snapshot, filepath.Join(dir, folderNote), []byte(dir))
	}
	var diags diag.List
	for _, file := range files {
		diags = append(diags, file.diags...)
	}
	return files, diags
}

// resolve follows the links in a local module's path, as Terraform does for path.module.
func (l *Loader) resolve(dir string) (string, error) {
	target, err := l.files.Resolve(dir)
	if err == nil && target != dir {
		l.remember(l.snapshot, filepath.Join(dir, folderNote), []byte(target))
	}
	return target, err
}

// memo computes each key's result once. The zero value is ready.
type memo[K comparable, V any] struct{ entries sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, diag.List)) (V, diag.List) {
	entry, _ := m.entries.LoadOrStore(key, sync.OnceValues(compute))
	result, diags := entry.(func() (V, diag.List))()
	return result, diags[:len(diags):len(diags)] // callers may append
}
