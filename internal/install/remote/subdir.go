package remote

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loam/internal/install/archive"
)

// FindSubdir resolves a folder of a package, which may hold a "*", to a path relative to the package.
func FindSubdir(pkg, subdir string) (string, error) {
	if subdir == "" {
		return "", nil
	}
	root, err := os.OpenRoot(pkg) // which follows no link out of the package
	if err != nil {
		return "", err
	}
	defer root.Close()
	matches, _ := fs.Glob(root.FS(), subdir) // a bad pattern matches nothing
	matches = slices.DeleteFunc(matches, func(match string) bool {
		info, err := root.Stat(match)
		return err != nil || !info.IsDir()
	})
	if len(matches) != 1 {
		return "", fmt.Errorf("%q must name one folder in the package, but it names %d", subdir, len(matches))
	}
	return filepath.FromSlash(matches[0]), nil
}

// copySubdir makes dir a copy of one folder of a package. A link to a file elsewhere in the package becomes that file.
func copySubdir(pkg, subdir, dir string) error {
	subdir, err := FindSubdir(pkg, subdir)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(pkg)
	if err != nil {
		return err
	}
	defer root.Close()
	subdir = filepath.ToSlash(subdir)
	return archive.Fill(dir, packageLimits(), func(folder *archive.Folder) error {
		return fs.WalkDir(root.FS(), subdir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			file, err := root.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			info, err := file.Stat()
			if err != nil {
				return err
			}
			if info.IsDir() && !entry.IsDir() {
				return fmt.Errorf("%s is a link to a folder, which cannot be copied out of its package", name)
			}
			return folder.Add(strings.TrimPrefix(name, subdir), info.Mode(), info.Size(), file)
		})
	})
}
