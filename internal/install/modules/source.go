package modules

import (
	"regexp"

	"loam/internal/addr"
	"loam/internal/install/cliconfig"
	"loam/internal/install/registry"
	"loam/internal/install/remote"
)

// source is a module's address outside the configuration: a package, and a folder in it.
type source struct {
	registry registry.Module // zero unless the package is in a registry
	address  remote.Address  // without a package if it is
}

var registryAddress = regexp.MustCompile(`^(?:([^/@]+\.[^/@]+)/)?` + registryName + `/` + registryName + `/([0-9a-z]{1,64})$`)

const registryName = `([0-9A-Za-z](?:[0-9A-Za-z_-]{0,62}[0-9A-Za-z])?)`

func parseSource(text string) (source, error) {
	pkg, subdir := remote.SplitSubdir(text)
	if match := registryAddress.FindStringSubmatch(pkg); match != nil && match[1] != "github.com" && match[1] != "bitbucket.org" {
		if host, err := cliconfig.ParseHost(match[1]); err == nil || match[1] == "" {
			address, err := remote.Address{}.Within(subdir)
			return source{registry.Module{Host: host, Namespace: match[2], Name: match[3], System: match[4]}, address}, err
		}
	}
	address, err := remote.Parse(text)
	return source{address: address}, err
}

// Redact hides the credentials in a source.
func Redact(source string) string { return remote.Redact(source) }

func (s source) inRegistry() bool { return s.address.Package == "" }

// String returns the normal form, which modules.json holds.
func (s source) String() string {
	if s.inRegistry() {
		return s.registry.String() + s.address.String()
	}
	return s.address.String()
}

// same reports whether both name one module. The public registry's names all stand for each other.
func (s source) same(other source) bool { return s.withPublicHost("") == other.withPublicHost("") }

func (s source) withPublicHost(host string) source {
	if given := s.registry.Host; s.inRegistry() && (given == "" || given == addr.TerraformHost || given == addr.OpenTofuHost) {
		s.registry.Host = host
	}
	return s
}
