package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	oras "oras.land/oras-go/v2/registry"

	"loam/internal/install/archive"
	"loam/internal/install/cliconfig"
)

func isOCI(pkg string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimPrefix(pkg, "oci::")), "oci://")
}

// pull is no method, since the manifest says what the archive is and gives its checksum.
func (f Fetcher) pull(ctx context.Context, pkg, dir string) error {
	repository, reference, err := parseOCI(strings.TrimPrefix(pkg, "oci::"))
	if err != nil {
		return err
	}
	layer, err := f.OCI.OCIModule(ctx, repository, reference)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "loam-archive-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	packed := filepath.Join(scratch, "module.zip")
	if err := layer.Save(ctx, packed, maxWebBytes, func(_, _ int64) {}); err != nil {
		return err
	}
	return archive.Zip.Unpack(packed, dir, packageLimits())
}

// parseOCI returns a repository, and a tag or a digest.
func parseOCI(location string) (repository, reference string, err error) {
	u, err := url.Parse(location)
	if err != nil {
		return "", "", errBadURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if query.Get("archive") == "false" { // OpenTofu needs this where a repository's name ends as an archive's does
		query.Del("archive")
	}
	names, repository := slices.Sorted(maps.Keys(query)), u.Host+u.Path
	switch {
	case err != nil:
		return "", "", errBadURL
	case u.User != nil:
		return "", "", errors.New(`an OCI address takes no login; use "docker login" or an oci_credentials block`)
	case !cliconfig.IsRepository(repository) || u.Fragment != "":
		return "", "", errors.New(`an OCI address is a host and a path in lower case, perhaps with "?tag=" or "?digest=" after it`)
	case len(names) == 0:
		return repository, "latest", nil
	case len(names) > 1 || len(query[names[0]]) > 1 || names[0] != "tag" && names[0] != "digest":
		return "", "", fmt.Errorf("an OCI address takes one tag or one digest, and this has %s", strings.Join(names, " and "))
	}
	wanted := oras.Reference{Reference: query.Get(names[0])}
	if names[0] == "tag" && wanted.ValidateReferenceAsTag() != nil || names[0] == "digest" && wanted.ValidateReferenceAsDigest() != nil {
		return "", "", fmt.Errorf(`%q is not a valid %s; a tag is such as "v1.2.0", and a digest is "sha256:" and 64 hex digits`,
			wanted.Reference, names[0])
	}
	return repository, wanted.Reference, nil
}
