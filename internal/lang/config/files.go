package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"loam/internal/host"
	"loam/internal/host/textfile"
)

// Files is where a Loader finds its text.
type Files interface {
	// List returns the names of the files in a folder, sorted.
	List(dir string) ([]string, error)
	// Read returns a file's text as UTF-8.
	Read(path string) ([]byte, error)
	// Resolve returns a folder's path with its symbolic links followed.
	Resolve(dir string) (string, error)
}

// DiskFiles returns the files of this machine. Relative paths start in the host's folder, and stay relative.
func DiskFiles(h host.Host) Files { return disk{h} }

type disk struct{ host.Host }

func (d disk) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(d.Path(dir))
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, d.AsGiven(dir, err)
}

func (d disk) Read(path string) ([]byte, error) {
	text, err := textfile.Read(d.Path(path))
	return text, d.AsGiven(path, err)
}

// Resolve keeps a path relative unless a link on its way is absolute, since the result becomes path.module.
func (d disk) Resolve(dir string) (string, error) {
	if filepath.IsAbs(dir) {
		return filepath.EvalSymlinks(dir)
	}
	if _, err := os.Stat(d.Path(dir)); err != nil { // a loop of links ends here
		return "", d.AsGiven(dir, err)
	}
	resolved := "."
	for name := range strings.SplitSeq(filepath.ToSlash(dir), "/") {
		parent := resolved
		resolved = filepath.Join(parent, name)
		target, err := os.Readlink(d.Path(resolved))
		if err != nil {
			continue // it is no link
		}
		if !filepath.IsAbs(target) {
			target = parent + string(filepath.Separator) + target
		}
		resolved, err = d.Resolve(target)
		if err != nil {
			return "", err
		}
	}
	return resolved, nil
}

// folderNote names an entry of a snapshot that is no file. It stands for a folder that the files'
// paths do not reveal, an empty or a linked one, and holds the folder's resolved path.
const folderNote = ".loam-folder"

// SnapshotFiles returns the files that a Loader's Snapshot or Sources recorded.
func SnapshotFiles(sources map[string][]byte) Files {
	s := snapshot{map[string][]byte{}, map[string][]string{}}
	for path, text := range sources {
		s.texts[filepath.Clean(path)] = text
		s.folders[filepath.Dir(path)] = append(s.folders[filepath.Dir(path)], filepath.Base(path))
	}
	return s
}

type snapshot struct {
	texts   map[string][]byte
	folders map[string][]string
}

func (s snapshot) List(dir string) ([]string, error) {
	names, found := s.folders[filepath.Clean(dir)]
	if !found {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrNotExist}
	}
	return slices.Sorted(slices.Values(names)), nil
}

func (s snapshot) Read(path string) ([]byte, error) {
	text, found := s.texts[filepath.Clean(path)]
	if !found {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return text, nil
}

func (s snapshot) Resolve(dir string) (string, error) {
	if target, found := s.texts[filepath.Join(dir, folderNote)]; found {
		return string(target), nil
	}
	_, err := s.List(dir)
	return dir, err
}

// unwantedName matches dot files, backups such as main.tf~, and autosaves such as #main.tf#.
var unwantedName = regexp.MustCompile(`(?s)^(\..*|.*~|#.*#)$`)

// IsIgnoredFile reports whether a folder's entry is passed over, whatever its extension.
func IsIgnoredFile(name string) bool { return unwantedName.MatchString(name) }

// fileRole is the part that a file plays in its folder's module.
type fileRole uint8

const (
	unrelatedFile fileRole = iota
	primaryFile
	overrideFile
	queryFile
)

// roleOf classifies one of a folder's sorted names. x.tofu hides x.tf, and x.tofu.json hides x.tf.json.
func roleOf(name string, names []string) fileRole {
	if IsIgnoredFile(name) {
		return unrelatedFile
	}
	if strings.HasSuffix(name, ".tfquery.hcl") || strings.HasSuffix(name, ".tfquery.json") {
		return queryFile
	}
	native := strings.TrimSuffix(name, ".json")
	extension := filepath.Ext(native)
	stem := strings.TrimSuffix(native, extension)
	_, hidden := slices.BinarySearch(names, stem+".tofu"+name[len(native):])
	switch {
	case extension != ".tofu" && (extension != ".tf" || hidden):
		return unrelatedFile
	case stem == "override" || strings.HasSuffix(stem, "_override"):
		return overrideFile
	default:
		return primaryFile
	}
}
