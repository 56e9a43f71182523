package funcs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/host"
)

// files reads the disk for functions.
type files struct{ host host.Host }

func (f files) absolute(path string) string { return filepath.ToSlash(f.host.Abs(path)) }

// at runs an operation on the file that a path names, which may start with ~. Errors keep a relative path relative.
func at[T any](h host.Host, path string, operation func(string) (T, error)) (result T, err error) {
	path, err = h.ExpandHome(path)
	if err != nil {
		return result, err
	}
	path = filepath.Clean(path)
	result, err = operation(h.Path(path))
	return result, h.AsGiven(path, err)
}

func (f files) read(path string) ([]byte, error) {
	content, err := at(f.host, path, os.ReadFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, function.NewArgErrorf(0, "there is no file %q. Functions read files while planning; "+
			"if a resource creates this one, use an attribute of that resource instead", path)
	}
	if err != nil {
		return nil, function.NewArgError(0, err)
	}
	return content, nil
}

func (f files) text(path string) (string, error) {
	content, err := f.read(path)
	if err == nil && !utf8.Valid(content) {
		return "", fmt.Errorf("%q is not UTF-8 text; save the file as UTF-8, or read its bytes with filebase64", path)
	}
	return string(content), err
}

func (f files) base64(path string) (string, error) {
	content, err := f.read(path)
	return base64Encode(string(content)), err
}

func (f files) hash(path string, d digest) (string, error) {
	return at(f.host, path, func(located string) (string, error) {
		file, err := os.Open(located)
		if err != nil {
			return "", err
		}
		defer file.Close()
		return d.of(file)
	})
}

func (f files) existsFunc() function.Function {
	const description = "Tells whether a file exists."
	return function.New(fixed(description, cty.Bool, params{param("path", cty.String)}, func(args []cty.Value) (cty.Value, error) {
		path := args[0].AsString()
		info, err := at(f.host, path, os.Stat)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return cty.False, nil
		case err != nil:
			return cty.NilVal, err
		case info.IsDir():
			return cty.NilVal, fmt.Errorf("%q is a folder, where a file is expected", path)
		case !info.Mode().IsRegular():
			return cty.NilVal, fmt.Errorf("%q is a device, pipe or socket, not a regular file", path)
		}
		return cty.True, nil
	}))
}

func (f files) setFunc() function.Function {
	const description = "Lists the files that match a pattern, relative to a folder."
	in := params{param("path", cty.String), param("pattern", cty.String)}
	return function.New(fixed(description, cty.Set(cty.String), in, func(args []cty.Value) (cty.Value, error) {
		dir := filepath.Clean(args[0].AsString())
		pattern := filepath.Join(dir, args[1].AsString())
		// The host's folder stays out of the pattern, where a [ or a * in its name would match.
		base, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
		matches, err := doublestar.Glob(os.DirFS(f.host.Path(base)), rest)
		if err != nil {
			return cty.NilVal, fmt.Errorf("cannot match %q: %w", pattern, err)
		}
		var names []cty.Value
		for _, match := range matches {
			match = filepath.Join(base, match)
			info, statErr := os.Stat(f.host.Path(match))
			name, err := filepath.Rel(dir, match)
			err = errors.Join(f.host.AsGiven(match, statErr), err)
			if err != nil {
				return cty.NilVal, err
			}
			if info.Mode().IsRegular() {
				names = append(names, cty.StringVal(filepath.ToSlash(name)))
			}
		}
		if len(names) == 0 {
			return cty.SetValEmpty(cty.String), nil
		}
		return cty.SetVal(names), nil
	}))
}
