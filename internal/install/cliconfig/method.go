package cliconfig

import (
	"fmt"
	"slices"
	"strings"

	"loam/internal/addr"
)

// MethodKind is the type of a block in provider_installation.
type MethodKind string

// The ways to install a provider.
const (
	Direct           MethodKind = "direct"
	FilesystemMirror MethodKind = "filesystem_mirror"
	NetworkMirror    MethodKind = "network_mirror"
	OCIMirror        MethodKind = "oci_mirror"
)

// Method is one way to install providers, and the providers that it is for.
type Method struct {
	Kind             MethodKind
	Location         string // a mirror's path, URL or repository_template
	Include, Exclude []Pattern
	TrustsAllHashes  bool // the lock file learns what a network mirror says of every platform
}

// Covers reports whether the method may be used for the provider.
func (m Method) Covers(provider addr.Provider) bool {
	matches := func(p Pattern) bool { return p.matches(provider) }
	return (len(m.Include) == 0 || slices.ContainsFunc(m.Include, matches)) && !slices.ContainsFunc(m.Exclude, matches)
}

// Pattern is a provider address whose parts may be "*". Without a host it stands for both public hosts.
type Pattern addr.Provider

func parsePattern(text string) (Pattern, error) {
	parts := strings.Split(text, "/")
	parsed, err := addr.ParseProvider(strings.ReplaceAll(text, "*", "x"))
	if err != nil || len(parts) < 2 {
		return Pattern{}, fmt.Errorf(`%q is not a pattern such as "example.com/*/*" or "hashicorp/aws"`, text)
	}
	fields := []*string{&parsed.Host, &parsed.Namespace, &parsed.Type}[3-len(parts):]
	for i, part := range parts {
		if part == "*" {
			*fields[i] = "*"
		} else if strings.Contains(part, "*") {
			return Pattern{}, fmt.Errorf(`in the pattern %q, "*" must stand for a whole part`, text)
		}
	}
	return Pattern(parsed), nil
}

func (p Pattern) matches(provider addr.Provider) bool {
	part := func(pattern, text string) bool { return pattern == "*" || pattern == text }
	return (part(p.Host, provider.Host) || p.Host == "" && provider.IsPublic()) &&
		part(p.Namespace, provider.Namespace) && part(p.Type, provider.Type)
}

// DevOverride returns the folder that stands in for the provider, or "".
// An override under one public host holds under the other too.
func (c *Config) DevOverride(provider addr.Provider) string {
	hosts := []string{provider.Host}
	if provider.IsPublic() {
		hosts = append(hosts, "", addr.TerraformHost, addr.OpenTofuHost)
	}
	for _, provider.Host = range hosts {
		if dir := c.DevOverrides[provider]; dir != "" {
			return dir
		}
	}
	return ""
}
