package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"loam/internal/addr"
	"loam/internal/install/cliconfig"
	"loam/internal/install/lockfile"
	"loam/internal/install/versions"
)

// The artifacts that OpenTofu defines.
const (
	moduleArtifact   = "application/vnd.opentofu.modulepkg"
	providerArtifact = "application/vnd.opentofu.provider"
	platformArtifact = "application/vnd.opentofu.provider-target"
	zipLayer         = "archive/zip"
)

const maxManifest = 4 << 20 // bytes

// OCIModule finds a module's archive by a tag or a digest.
func (c *Client) OCIModule(ctx context.Context, address, reference string) (*Layer, error) {
	repo, err := c.repository(address)
	if err != nil {
		return nil, err
	}
	return repo.layer(ctx, reference, moduleArtifact)
}

func (c *Client) mirrorRepository(mirror cliconfig.Method, p addr.Provider) (*repository, error) {
	address, err := mirror.Repository(p)
	if err != nil {
		return nil, err
	}
	return c.repository(address)
}

// tagOf spells a version as a tag, which can have no "+".
func tagOf(v versions.Version) string { return strings.ReplaceAll(v.String(), "+", "_") }

// OCIVersions lists a provider's versions in an OCI mirror. Tags such as "latest", "v1.2.3" and "1.2" are none.
func (c *Client) OCIVersions(ctx context.Context, mirror cliconfig.Method, p addr.Provider) (listing Listing, err error) {
	repo, err := c.mirrorRepository(mirror, p)
	if err != nil {
		return Listing{}, err
	}
	pages := 0
	err = repo.Tags(ctx, "", func(tags []string) error {
		pages++
		for _, tag := range tags {
			if v, err := versions.Parse(strings.ReplaceAll(tag, "_", "+")); err == nil && tagOf(v) == tag {
				listing.Versions = append(listing.Versions, v)
			}
		}
		return nil
	})
	// A later page or a token that is not found is the server's fault.
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); ok && answer.StatusCode == http.StatusNotFound &&
		pages == 0 && strings.HasSuffix(answer.URL.Path, "/tags/list") {
		return Listing{}, ErrNotFound
	} else if err != nil {
		return Listing{}, repo.explain(err)
	}
	return listing, nil
}

// OCIArchive finds a release in an OCI mirror.
func (c *Client) OCIArchive(ctx context.Context, mirror cliconfig.Method, r Release) (Archive, error) {
	repo, err := c.mirrorRepository(mirror, r.Provider)
	if err != nil {
		return Archive{}, err
	}
	index, err := repo.manifest(ctx, tagOf(r.Version), spec.MediaTypeImageIndex, providerArtifact)
	if err != nil {
		return Archive{}, err
	}
	targets := slices.DeleteFunc(index.Manifests, func(d spec.Descriptor) bool {
		return d.Platform == nil || d.Platform.OSVersion != "" || Platform(d.Platform.OS+"_"+d.Platform.Architecture) != r.Platform
	})
	if len(targets) == 0 {
		return Archive{}, ErrNotFound
	}
	targets = slices.DeleteFunc(targets, func(d spec.Descriptor) bool {
		return d.ArtifactType != platformArtifact || d.Digest.Validate() != nil
	})
	if len(targets) != 1 {
		return Archive{}, fmt.Errorf("for %s, %s must list one manifest of the artifact type %q, but lists %d",
			r.Platform, repo.name(tagOf(r.Version)), platformArtifact, len(targets))
	}
	layer, err := repo.layer(ctx, targets[0].Digest.String(), platformArtifact)
	if err != nil {
		return Archive{}, errors.New(err.Error()) // what the index lists must be there, so this is never ErrNotFound
	}
	if layer.blob.Digest.Algorithm() != digest.SHA256 {
		return Archive{}, fmt.Errorf("%s must name its archive by a sha256 digest, for the lock file", repo.name(tagOf(r.Version)))
	}
	hashes := []lockfile.Hash{zipHash(layer.blob.Digest.Encoded())}
	return Archive{Layer: layer, Hashes: hashes, Siblings: hashes, Trust: "verified checksum"}, nil
}

// name joins the repository and a tag or digest, for a message.
func (r *repository) name(reference string) string {
	whole := r.Reference
	whole.Reference = reference
	return whole.String()
}

// manifest is an image's manifest or an index of them.
type manifest struct {
	ArtifactType      string
	Layers, Manifests []spec.Descriptor
}

// manifest returns a verified manifest of the given kind.
func (r *repository) manifest(ctx context.Context, reference, mediaType, artifactType string) (m manifest, err error) {
	described, body, err := r.FetchReference(ctx, reference)
	if errors.Is(err, errdef.ErrNotFound) {
		return m, fmt.Errorf("%s was %w", r.name(reference), ErrNotFound)
	} else if err != nil {
		return m, r.explain(err)
	}
	defer body.Close()
	if described.Size > maxManifest {
		return m, fmt.Errorf("the manifest of %s is larger than the limit of %d MiB", r.name(reference), maxManifest>>20)
	}
	text, err := content.ReadAll(body, described)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	switch {
	case err != nil:
		return m, r.explain(err)
	case m.ArtifactType != artifactType:
		return m, fmt.Errorf("%s has the artifact type %q, not %q; check the address, or publish it with that type",
			r.name(reference), m.ArtifactType, artifactType)
	case described.MediaType != mediaType:
		return m, fmt.Errorf("%s has the media type %q, not %q", r.name(reference), described.MediaType, mediaType)
	}
	return m, nil
}

// Layer is a zip file in an OCI registry.
type Layer struct {
	repo *repository
	blob spec.Descriptor // with a valid digest
}

func (r *repository) layer(ctx context.Context, reference, artifactType string) (*Layer, error) {
	m, err := r.manifest(ctx, reference, spec.MediaTypeImageManifest, artifactType)
	if err != nil {
		return nil, err
	}
	zips := slices.DeleteFunc(m.Layers, func(d spec.Descriptor) bool { return d.MediaType != zipLayer })
	if len(zips) != 1 {
		return nil, fmt.Errorf("%s must have one layer of the type %q, but has %d", r.name(reference), zipLayer, len(zips))
	}
	if zips[0].Digest.Validate() != nil || zips[0].Size <= 0 {
		return nil, fmt.Errorf("%s has a layer without a valid digest and size", r.name(reference))
	}
	return &Layer{r, zips[0]}, nil
}

// Save writes the layer to a file, and verifies it. It tells progress of the bytes so far, and of their total.
func (l *Layer) Save(ctx context.Context, path string, limit int64, progress func(done, total int64)) error {
	if l.blob.Size > limit {
		return fmt.Errorf("the archive in %s is larger than the limit of %d MiB", l.repo.Reference, limit>>20)
	}
	for attempt := 0; ; attempt++ {
		body, err := l.repo.Blobs().Fetch(ctx, l.blob)
		if err != nil {
			return l.repo.explain(err)
		}
		switch err := errors.Join(l.write(path, body, progress), body.Close()); {
		case err == nil:
			return nil
		case errors.Is(err, content.ErrMismatchedDigest) || errors.Is(err, content.ErrTrailingData):
			return fmt.Errorf("the archive in %s does not have the digest that its manifest gives: "+
				"it was damaged or tampered with, so it was not used", l.repo.Reference)
		case attempt == l.repo.retries:
			return fmt.Errorf("the download from %s broke off: %w", l.repo.Reference, err)
		}
	}
}

func (l *Layer) write(path string, body io.Reader, progress func(done, total int64)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var done int64
	verified := content.NewVerifyReader(body, l.blob)
	_, err = io.Copy(file, watched{verified, func(n int) {
		done += int64(n)
		progress(done, l.blob.Size)
	}})
	if err == nil {
		err = verified.Verify()
	}
	return errors.Join(err, file.Close())
}
