// Package cloud keeps states in HCP Terraform, Terraform Enterprise, or a service with their API: the cloud block and backend "remote".
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/state/backend/settings"
)

// Name is that of the cloud block's kind.
const Name = "cloud"

// SignIn returns the base URL of a host's API, and the token for it: the given one, or else the user's.
type SignIn func(ctx context.Context, h host.Host, hostname, token string) (api *url.URL, _ string, _ error)

// Kind describes the cloud block.
func Kind(signIn SignIn) backend.Kind { return kind(Name, signIn, (*cloudBlock).scope) }

// RemoteKind describes the backend "remote" block.
func RemoteKind(signIn SignIn) backend.Kind { return kind("remote", signIn, (*remoteBlock).scope) }

func kind[T any](name string, signIn SignIn, scopeOf func(*T, host.Host) (scope, error)) backend.Kind {
	k := settings.Kind(name, func(ctx context.Context, h host.Host, block *T) (backend.Backend, error) {
		s, err := scopeOf(block, h)
		if err != nil {
			return nil, err
		}
		return connect(ctx, h, s, signIn)
	}, func(h host.Host, block *T, workspace string) (backend.Place, error) {
		s, err := scopeOf(block, h)
		if err != nil {
			return "", err
		}
		full, err := s.Full(workspace)
		if err != nil {
			return "", err
		}
		return s.place(full), nil
	})
	k.Naming = func(h host.Host, config cty.Value) (backend.Naming, error) {
		block, err := settings.Decode[T](h, config)
		if err != nil {
			return backend.Naming{}, err
		}
		s, err := scopeOf(block, h)
		return s.Naming, err
	}
	return k
}

type cloudBlock struct {
	Hostname     string `arg:"hostname" env:"TF_CLOUD_HOSTNAME" place:""`
	Organization string `arg:"organization" env:"TF_CLOUD_ORGANIZATION" place:""`
	Token        string `arg:"token,login"`
	Workspaces   *struct {
		Name    string    `arg:"name"`
		Project string    `arg:"project"`
		Tags    cty.Value `arg:"tags"`
	} `arg:"workspaces,block" place:""`
}

type remoteBlock struct {
	Hostname     string `arg:"hostname" place:""`
	Organization string `arg:"organization,required" place:""`
	Token        string `arg:"token,login"`
	Workspaces   *struct {
		Name   string `arg:"name"`
		Prefix string `arg:"prefix"`
	} `arg:"workspaces,block" place:""`
}

// scope is the set of workspaces that either block stands for.
type scope struct {
	backend.Naming
	hostname, organization, token string

	project   string
	tags      []string
	bindings  map[string]string // tags with values
	mustExist string            // a workspace that only TF_WORKSPACE names
}

func (b *cloudBlock) scope(h host.Host) (scope, error) {
	s := scope{hostname: hostname(b.Hostname), organization: b.Organization, token: b.Token, project: h.Getenv("TF_CLOUD_PROJECT")}
	if w := b.Workspaces; w != nil {
		s.Only, s.project = w.Name, cmp.Or(w.Project, s.project)
		if !w.Tags.IsNull() && !decode(w.Tags, cty.List(cty.String), &s.tags) && !decode(w.Tags, cty.Map(cty.String), &s.bindings) {
			return s, errors.New("workspaces.tags must be a list or a map of strings")
		}
	}
	if s.Only == "" {
		s.mustExist = h.Getenv("TF_WORKSPACE")
	}
	switch {
	case s.organization == "":
		return s, errors.New("organization must be set, in the cloud block or in TF_CLOUD_ORGANIZATION")
	case s.Only != "" && s.isTagged():
		return s, errors.New("the workspaces block takes either name or tags, not both")
	case !s.isTagged():
		if s.Only = cmp.Or(s.Only, s.mustExist); s.Only == "" {
			return s, errors.New("the cloud block needs a workspaces block with name or tags, or else TF_WORKSPACE")
		}
	}
	s.OnlyAs = s.Only
	return s, nil
}

func (b *remoteBlock) scope(host.Host) (scope, error) {
	s := scope{hostname: hostname(b.Hostname), organization: b.Organization, token: b.Token}
	w := b.Workspaces
	if w == nil || (w.Name == "") == (w.Prefix == "") {
		return s, errors.New("the remote backend needs a workspaces block with either name or prefix")
	}
	if s.OnlyAs, s.Prefix = w.Name, w.Prefix; w.Name != "" {
		s.Only = backend.DefaultWorkspace
	}
	return s, nil
}

func hostname(given string) string {
	return strings.TrimSuffix(strings.ToLower(cmp.Or(given, "app.terraform.io")), ":443")
}

func decode(v cty.Value, as cty.Type, into any) bool {
	converted, err := convert.Convert(v, as)
	return err == nil && gocty.FromCtyValue(converted, into) == nil
}

func (s scope) isTagged() bool { return len(s.tags)+len(s.bindings) > 0 }

// place is in lower case, so that a reader finds a root, and a run its journal, however they spell the names.
func (s scope) place(full string) backend.Place {
	return backend.Place(strings.ToLower(fmt.Sprintf("%s/%s/%s", s.hostname, s.organization, full)))
}
