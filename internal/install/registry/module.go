package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"loam/internal/addr"
	"loam/internal/install/versions"
)

// Module is a module package's address in a registry. Host is empty where the source gave none.
type Module struct {
	Host, Namespace, Name, System string
}

func (m Module) String() string {
	return strings.TrimPrefix(strings.Join([]string{m.Host, m.Namespace, m.Name, m.System}, "/"), "/")
}

// ModuleVersions lists a module's versions.
func (c *Client) ModuleVersions(ctx context.Context, m Module) ([]versions.Version, error) {
	u, token, err := c.endpoint(ctx, cmp.Or(m.Host, addr.OpenTofuHost), "modules.v1", m.Namespace, m.Name, m.System, "versions")
	if err != nil {
		return nil, err
	}
	var answer struct {
		Modules []struct{ Versions []struct{ Version string } }
	}
	if _, err := c.fetchJSON(ctx, u, token, &answer); err != nil || len(answer.Modules) == 0 {
		return nil, err
	}
	var texts []string
	for _, v := range answer.Modules[0].Versions {
		texts = append(texts, v.Version)
	}
	return versions.ParseAll(texts), nil
}

// ModuleLocation returns the source from which a version of a module is downloaded.
func (c *Client) ModuleLocation(ctx context.Context, m Module, v versions.Version) (string, error) {
	u, token, err := c.endpoint(ctx, cmp.Or(m.Host, addr.OpenTofuHost), "modules.v1",
		m.Namespace, m.Name, m.System, v.Original(), "download")
	if err != nil {
		return "", err
	}
	doc, err := c.fetch(ctx, u, token)
	if err != nil {
		return "", err
	}
	// OpenTofu's protocol gives the location in the body, Terraform's in a header.
	var answer struct{ Location string }
	if json.Unmarshal(doc.body, &answer) != nil || answer.Location == "" {
		answer.Location = doc.header.Get("X-Terraform-Get")
	}
	switch location := answer.Location; {
	case location == "":
		return "", fmt.Errorf("%s did not say where the module is", shown(u))
	case strings.HasPrefix(location, "/") || strings.HasPrefix(location, "./") || strings.HasPrefix(location, "../"):
		resolved, err := doc.link(location)
		if err != nil {
			return "", err
		}
		return resolved.String(), nil
	}
	return answer.Location, nil
}
