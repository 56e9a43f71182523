package registry

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/install/lockfile"
	"loam/internal/install/versions"
)

// Platform is an operating system and an architecture: "linux_amd64".
type Platform string

// Release names one package of a provider.
type Release struct {
	Provider addr.Provider
	Version  versions.Version
	Platform Platform
}

func (r Release) String() string { return fmt.Sprintf("%s v%s", r.Provider.Short(), r.Version) }

// ArchiveName is the name of the release's zip file in a mirror.
func (r Release) ArchiveName() string {
	return fmt.Sprintf("terraform-provider-%s_%s_%s.zip", r.Provider.Type, r.Version, r.Platform)
}

// Archive says where a release's zip file is, and what vouches for it.
type Archive struct {
	URL      *url.URL
	Layer    *Layer          // in place of a URL, in an OCI registry
	Hashes   []lockfile.Hash // the archive must match one, if there are any
	Siblings []lockfile.Hash // to lock: those of the registry's checksum list or a trusted mirror, or a layer's digest
	Reported []lockfile.Hash // of all platforms' files; no signature covers these
	Trust    string          // for people: "signed, key ID …"
}

// Listing is a source's list of a provider's versions.
type Listing struct {
	Versions []versions.Version
	Warnings []string
}

// ProviderVersions lists the versions in the provider's registry that speak a protocol that Loam does.
func (c *Client) ProviderVersions(ctx context.Context, p addr.Provider) (Listing, error) {
	u, token, err := c.endpoint(ctx, p.Host, "providers.v1", p.Namespace, p.Type, "versions")
	if err != nil {
		return Listing{}, err
	}
	var answer struct {
		Versions []struct {
			Version   string
			Protocols []string
		}
		Warnings []string
	}
	if _, err := c.fetchJSON(ctx, u, token, &answer); err != nil {
		return Listing{}, err
	}
	var texts []string
	for _, v := range answer.Versions {
		if spoken(v.Protocols) {
			texts = append(texts, v.Version)
		}
	}
	return Listing{versions.ParseAll(texts), answer.Warnings}, nil
}

func spoken(protocols []string) bool {
	return len(protocols) == 0 || slices.ContainsFunc(protocols, func(protocol string) bool {
		major, _, _ := strings.Cut(protocol, ".")
		return major == "5" || major == "6"
	})
}

// ProviderArchive finds a release in its registry, and checks the signature on its checksum.
func (c *Client) ProviderArchive(ctx context.Context, r Release) (Archive, error) {
	system, arch, _ := strings.Cut(string(r.Platform), "_")
	u, token, err := c.endpoint(ctx, r.Provider.Host, "providers.v1",
		r.Provider.Namespace, r.Provider.Type, r.Version.String(), "download", system, arch)
	if err != nil {
		return Archive{}, err
	}
	var answer struct {
		Protocols        []string
		Filename, Shasum string
		DownloadURL      string `json:"download_url"`
		SumsURL          string `json:"shasums_url"`
		SignatureURL     string `json:"shasums_signature_url"`
		SigningKeys      struct {
			Keys []signingKey `json:"gpg_public_keys"`
		} `json:"signing_keys"`
		Packages map[Platform]struct{ Hashes []lockfile.Hash }
	}
	doc, err := c.fetchJSON(ctx, u, token, &answer)
	if err != nil {
		return Archive{}, err
	}
	if !spoken(answer.Protocols) {
		return Archive{}, fmt.Errorf("it speaks plugin protocol %s, and Loam speaks 5 and 6; choose another version",
			strings.Join(answer.Protocols, ", "))
	}
	archive := Archive{Hashes: []lockfile.Hash{zipHash(answer.Shasum)}, Trust: "unsigned: the registry has no key for it"}
	archive.URL, err = doc.link(answer.DownloadURL)
	if err != nil {
		return Archive{}, err
	}
	sums, err := c.follow(ctx, doc, answer.SumsURL)
	if err != nil {
		return Archive{}, err
	}
	// Many providers in OpenTofu's registry have no key there, and its documentation lets them pass.
	if len(answer.SigningKeys.Keys) > 0 || !r.Provider.IsPublic() || c.config.Host.Getenv("OPENTOFU_ENFORCE_GPG_VALIDATION") == "true" {
		signature, err := c.follow(ctx, doc, answer.SignatureURL)
		if err != nil {
			return Archive{}, err
		}
		refuseExpired := c.config.Host.Getenv("OPENTOFU_ENFORCE_GPG_EXPIRATION") == "true"
		archive.Trust, err = verify(sums, signature, answer.SigningKeys.Keys, refuseExpired)
		if err != nil {
			return Archive{}, err
		}
	}
	listed := parseSums(sums)
	if listed[answer.Filename] != archive.Hashes[0] {
		return Archive{}, fmt.Errorf("the registry's checksum for %q is not the one in the release's checksum list", answer.Filename)
	}
	for _, hash := range listed {
		archive.Siblings = append(archive.Siblings, hash)
	}
	for _, pkg := range answer.Packages {
		archive.Reported = append(archive.Reported, contentHashes(pkg.Hashes, archive.Siblings)...)
	}
	return archive, nil
}

// follow fetches a file that a document links to. Its absence is a fault of the server, not ErrNotFound.
func (c *Client) follow(ctx context.Context, from *document, reference string) ([]byte, error) {
	u, err := from.link(reference)
	if err != nil {
		return nil, err
	}
	doc, err := c.fetch(ctx, u, "")
	if err != nil {
		return nil, fmt.Errorf("its checksums cannot be verified: %s", err.Error())
	}
	return doc.body, nil
}
