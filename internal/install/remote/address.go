package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// Address is a package, and a folder in it. Both are in the normal form that modules.json holds.
type Address struct {
	Package string // a URL, perhaps after a method such as "git::"
	Subdir  string // clean, and never above the package; it may be empty, or a pattern
}

var (
	withMethod = regexp.MustCompile(`^([A-Za-z0-9]+)::(.+)$`)
	scpStyle   = regexp.MustCompile(`^git@([^:]+):/?(.+)$`)

	errNoAddress = errors.New(`it is neither a registry address (namespace/name/system) nor a URL; ` +
		`a local folder starts with "./" or "../"`)
	errBadURL = errors.New(`the URL is not valid; only a port may follow a colon after the host, and special characters need "%" codes`)
)

// Parse expands shorthands such as github.com/org/repo. It touches neither the network nor the disk.
func Parse(text string) (Address, error) {
	pkg, subdir := SplitSubdir(text)
	method, location := splitMethod(pkg)
	if u, err := url.Parse(location); err == nil && u.Scheme != "" && !filepath.IsAbs(location) {
		return Address{Package: pkg}.Within(subdir)
	}
	location, query, _ := strings.Cut(location, "?")
	full, ok := expand(location)
	if !ok && strings.Contains(location, "://") {
		return Address{}, errBadURL
	} else if !ok {
		return Address{}, errNoAddress
	}
	if values, err := url.ParseQuery(query); err == nil && strings.HasPrefix(full.url, "ssh:") {
		query = values.Encode() // the reference tools record this form
	}
	if u, err := url.Parse(full.url); err == nil && (u.Scheme != "file" || subdir != "") {
		full.url = u.String()
	}
	method = cmp.Or(method, full.method)
	if method != "" {
		full.url = method + "::" + full.url
	}
	if query != "" {
		full.url += "?" + query
	}
	return Address{Package: full.url}.Within(path.Join(full.subdir, subdir))
}

// expansion is what a shorthand stands for.
type expansion struct{ method, url, subdir string }

func expand(location string) (expansion, bool) {
	steps := strings.Split(location, "/")
	server, rest := steps[0], strings.TrimPrefix(location, steps[0])
	scp := scpStyle.FindStringSubmatch(location)
	switch {
	case filepath.IsAbs(location):
		return expansion{url: "file://" + filepath.ToSlash(location)}, true
	case server == "github.com" && len(steps) >= 3:
		return expansion{"git", repositoryURL(strings.Join(steps[:3], "/")), strings.Join(steps[3:], "/")}, true
	case server == "bitbucket.org" && len(steps) >= 2:
		return expansion{method: "git", url: repositoryURL(location)}, true
	case scp != nil:
		return expansion{method: "git", url: (&url.URL{Scheme: "ssh", User: url.User("git"), Host: scp[1], Path: scp[2]}).String()}, true
	case strings.HasSuffix(server, ".googleapis.com") && len(steps) >= 5:
		return expansion{method: "gcs", url: "https://www.googleapis.com/storage/" + strings.Join(steps[2:], "/")}, true
	case strings.HasSuffix(server, ".amazonaws.com") && rest != "":
		bucket, _, ok := parseAmazonHost(server)
		if bucket != "" {
			server, rest = strings.TrimPrefix(server, bucket+"."), "/"+bucket+rest
		}
		return expansion{method: "s3", url: "https://" + server + rest}, ok
	}
	return expansion{}, false
}

func repositoryURL(location string) string {
	return "https://" + strings.TrimSuffix(location, ".git") + ".git"
}

// SplitSubdir takes out the folder that follows "//". The query stays with the package.
func SplitSubdir(text string) (pkg, subdir string) {
	location, _, _ := strings.Cut(text, "?")
	afterScheme := location
	if _, after, ok := strings.Cut(location, "://"); ok {
		afterScheme = after
	}
	_, subdir, ok := strings.Cut(afterScheme, "//")
	if !ok {
		return text, ""
	}
	return strings.TrimSuffix(location, "//"+subdir) + text[len(location):], subdir
}

func splitMethod(pkg string) (method, location string) {
	if match := withMethod.FindStringSubmatch(pkg); match != nil {
		return match[1], match[2]
	}
	return "", pkg
}

// Within returns the address of a folder below this one.
func (a Address) Within(subdir string) (Address, error) {
	a.Subdir = path.Join(a.Subdir, strings.TrimLeft(subdir, "/"))
	if a.Subdir == "." {
		a.Subdir = ""
	}
	if a.Subdir != "" && !filepath.IsLocal(a.Subdir) {
		return Address{}, fmt.Errorf("the folder %q leads outside of the module's package", subdir)
	}
	return a, nil
}

// String puts the folder back, before the query.
func (a Address) String() string {
	if a.Subdir == "" {
		return a.Package
	}
	location, _, _ := strings.Cut(a.Package, "?")
	return location + "//" + a.Subdir + a.Package[len(location):]
}
