package funcs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/mitchellh/go-homedir"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// files reads the disk for functions.
type files struct{ base string }

func absolutePath(path string) (string, error) {
	path, err := filepath.Abs(path)
	return filepath.ToSlash(path), err
}

// locate expands ~ and starts a relative path at the base.
func (f files) locate(path string) (string, error) {
	path, err := homedir.Expand(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.base, path)
	}
	return filepath.Clean(path), err
}

func (f files) read(path string) ([]byte, error) {
	located, err := f.locate(path)
	if err != nil {
		return nil, function.NewArgError(0, err)
	}
	content, err := os.ReadFile(located)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, function.NewArgErrorf(0, "no file exists at %q. Functions read files while planning; "+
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
		return "", fmt.Errorf("the contents of %q are not valid UTF-8; save the file as UTF-8, or read its bytes with filebase64", path)
	}
	return string(content), err
}

func (f files) base64(path string) (string, error) {
	content, err := f.read(path)
	return base64Encode(string(content)), err
}

func (f files) hash(path string, d digest) (string, error) {
	located, err := f.locate(path)
	if err != nil {
		return "", err
	}
	file, err := os.Open(located)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return d.of(file)
}

func (f files) existsFunc() function.Function {
	return function.New(fixed("Tells whether a file exists.", cty.Bool, params{param("path", cty.String)}, func(args []cty.Value) (cty.Value, error) {
		located, err := f.locate(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		switch info, err := os.Stat(located); {
		case errors.Is(err, fs.ErrNotExist):
			return cty.False, nil
		case err != nil:
			return cty.NilVal, err
		case info.IsDir():
			return cty.NilVal, fmt.Errorf("%q is a directory, not a file", located)
		case !info.Mode().IsRegular():
			return cty.NilVal, fmt.Errorf("%q is a device, pipe or socket, not a regular file", located)
		}
		return cty.True, nil
	}))
}

func (f files) setFunc() function.Function {
	const description = "Lists the files that match a pattern, relative to a folder."
	in := params{param("path", cty.String), param("pattern", cty.String)}
	return function.New(fixed(description, cty.Set(cty.String), in, func(args []cty.Value) (cty.Value, error) {
		dir := args[0].AsString()
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(f.base, dir)
		}
		pattern := filepath.Join(dir, args[1].AsString())
		matches, err := doublestar.FilepathGlob(pattern)
		if err != nil {
			return cty.NilVal, fmt.Errorf("cannot match %q: %w", pattern, err)
		}
		var names []cty.Value
		for _, match := range matches {
			info, statErr := os.Stat(match)
			name, err := filepath.Rel(dir, match)
			if err = errors.Join(statErr, err); err != nil {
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
