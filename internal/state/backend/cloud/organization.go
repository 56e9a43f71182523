package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/go-tfe"

	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/state/backend/retry"
)

const localMode = "local"

// organization is a scope on its service. Each of its calls is made once.
type organization struct {
	scope
	api    api
	mayRun bool // it is entitled to remote runs
}

// service repeats an organization's calls.
type service struct {
	backend.Backend
	once *organization
}

func connect(ctx context.Context, h host.Host, s scope, signIn SignIn) (backend.Service, error) {
	base, token, err := signIn(ctx, h, s.hostname, s.token)
	if err != nil {
		return nil, err
	}
	o := &organization{scope: s}
	if o.api, err = newAPI(ctx, h, base, token); err != nil {
		return nil, err
	}
	if err := retry.Patient().Do(ctx, o.readEntitlements); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return service{retry.Patient().Wrap(o), o}, nil
}

func (s service) Inspect(ctx context.Context, name string) (backend.Standing, error) {
	return retry.Fetch(ctx, retry.Patient(), func(ctx context.Context) (backend.Standing, error) { return s.once.inspect(ctx, name) })
}

func (s service) Adopt(ctx context.Context, name string) error {
	return retry.Patient().Do(ctx, func(ctx context.Context) error { return s.once.adopt(ctx, name) })
}

func (s service) Outputs(ctx context.Context, name string) ([]byte, error) {
	return retry.Fetch(ctx, retry.Patient(), func(ctx context.Context) ([]byte, error) { return s.once.outputs(ctx, name) })
}

func (o *organization) readEntitlements(ctx context.Context) error {
	entitled, err := call(ctx, func(ctx context.Context) (*tfe.Entitlements, error) {
		return o.api.Organizations.ReadEntitlements(ctx, o.organization)
	})
	if hasStatus(err, http.StatusNotFound) {
		return fmt.Errorf("%s has no organization %q, or the token may not see it", o.hostname, o.organization)
	}
	o.mayRun = err == nil && entitled.Operations
	return err
}

func (o *organization) Close() error {
	o.api.transport.CloseIdleConnections()
	return nil
}

func (o *organization) Open(_ context.Context, name string) (backend.Workspace, error) {
	full, err := o.Full(name)
	if err != nil {
		return nil, err
	}
	return &workspace{of: o, name: full}, nil
}

func (o *organization) Workspaces(ctx context.Context) ([]string, error) {
	if o.Only != "" {
		return []string{o.Only}, nil
	}
	members, err := o.members(ctx, o.Prefix)
	var names []string
	for _, w := range members {
		name, fits := strings.CutPrefix(w.Name, o.Prefix)
		if !fits || name == "" {
			continue
		}
		if full, _ := o.Full(name); full != w.Name { // as for "app-app-x" and "app-default", whose short names lead elsewhere
			name = w.Name
		}
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), err
}

// members lists the workspaces that have the tags and the project, and the text in their names.
func (o *organization) members(ctx context.Context, text string) (all []*tfe.Workspace, _ error) {
	project, err := o.findProject(ctx)
	if err != nil {
		return nil, err
	}
	options := tfe.WorkspaceListOptions{Search: text, Tags: strings.Join(o.tags, ","), TagBindings: o.tagBindings()}
	if project != nil {
		options.ProjectID = project.ID
	}
	err = everyPage(func(page tfe.ListOptions) (int, error) {
		options.ListOptions = page
		list, err := call(ctx, func(ctx context.Context) (*tfe.WorkspaceList, error) {
			return o.api.Workspaces.List(ctx, o.organization, &options)
		})
		if err != nil {
			return 0, err
		}
		all = append(all, list.Items...)
		return cmp.Or(list.Pagination, &tfe.Pagination{}).NextPage, nil
	})
	if err != nil || len(all) == 0 || len(o.bindings) == 0 {
		return all, err
	}
	// A server without such tags passes over the filter, and lists everybody's workspaces.
	_, err = call(ctx, func(ctx context.Context) ([]*tfe.TagBinding, error) {
		return o.api.Workspaces.ListTagBindings(ctx, all[0].ID)
	})
	if hasStatus(err, http.StatusNotFound) {
		return nil, fmt.Errorf("%s has no tags with values. Give workspaces.tags as a list", o.hostname)
	}
	return all, err
}

func (o *organization) flatTags() (tags []*tfe.Tag) {
	for _, name := range o.tags {
		tags = append(tags, &tfe.Tag{Name: name})
	}
	return tags
}

func (o *organization) tagBindings() (bindings []*tfe.TagBinding) {
	for _, key := range slices.Sorted(maps.Keys(o.bindings)) {
		bindings = append(bindings, &tfe.TagBinding{Key: key, Value: o.bindings[key]})
	}
	return bindings
}

// findProject returns nil where the scope names none.
func (o *organization) findProject(ctx context.Context) (*tfe.Project, error) {
	if o.project == "" {
		return nil, nil
	}
	list, err := call(ctx, func(ctx context.Context) (*tfe.ProjectList, error) {
		return o.api.Projects.List(ctx, o.organization, &tfe.ProjectListOptions{Name: o.project})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list the projects: %w", err)
	}
	for _, project := range list.Items {
		if strings.EqualFold(project.Name, o.project) {
			return project, nil
		}
	}
	return nil, fmt.Errorf("the organization %q has no project %q, or the token may not see it", o.organization, o.project)
}

// find returns nil for a workspace that does not exist. The service says the same of one that the token may not see.
func (o *organization) find(ctx context.Context, full string) (*record, error) {
	path := "organizations/" + url.PathEscape(o.organization) + "/workspaces/" + url.PathEscape(full)
	answer, err := fetch[record](ctx, o.api, http.MethodGet, path, nil)
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &answer.Data, nil
}

// ensure creates a workspace that is missing. That gets no execution mode of its own, so the organization's rules hold for it.
func (o *organization) ensure(ctx context.Context, full string) (*record, error) {
	if found, err := o.find(ctx, full); found != nil || err != nil {
		return found, err
	}
	project, err := o.findProject(ctx)
	if err != nil {
		return nil, err
	}
	options := tfe.WorkspaceCreateOptions{Name: &full, Tags: o.flatTags(), TagBindings: o.tagBindings()}
	if project != nil {
		options.Project = &tfe.Project{ID: project.ID}
	}
	_, refused := call(ctx, func(ctx context.Context) (*tfe.Workspace, error) {
		return o.api.Workspaces.Create(ctx, o.organization, options)
	})
	if found, err := o.find(ctx, full); found != nil || err != nil { // somebody else may have been quicker
		return found, err
	}
	return nil, fmt.Errorf("the token sees no workspace %s, and cannot create it: %w",
		o.place(full), cmp.Or(refused, tfe.ErrResourceNotFound))
}

func (o *organization) adopt(ctx context.Context, name string) error {
	full, err := o.Full(name)
	if err != nil {
		return err
	}
	r, err := o.ensure(ctx, full)
	if err != nil {
		return err
	}
	if foreign, err := o.isForeign(ctx, r); !foreign || err != nil {
		return err
	}
	return run(ctx, func(ctx context.Context) error {
		if len(o.tags) > 0 {
			return o.api.Workspaces.AddTags(ctx, r.ID, tfe.WorkspaceAddTagsOptions{Tags: o.flatTags()})
		}
		_, err := o.api.Workspaces.AddTagBindings(ctx, r.ID, tfe.WorkspaceAddTagBindingsOptions{TagBindings: o.tagBindings()})
		return err
	})
}

func (o *organization) isForeign(ctx context.Context, r *record) (bool, error) {
	if !o.isTagged() {
		return false, nil
	}
	members, err := o.members(ctx, r.Attributes.Name)
	return !slices.ContainsFunc(members, func(w *tfe.Workspace) bool { return w.ID == r.ID }), err
}

func (o *organization) inspect(ctx context.Context, name string) (backend.Standing, error) {
	full, err := o.Full(name)
	if err != nil {
		return backend.Standing{}, err
	}
	standing := backend.Standing{Place: o.place(full), MustExist: full == o.mustExist}
	r, err := o.find(ctx, full)
	var mode string
	switch {
	case err != nil:
	case r == nil:
		mode, err = o.inheritedMode(ctx)
	default:
		standing.Exists, standing.OutputsOnly = true, r.isOutputsOnly()
		standing.ReadOnly, standing.ToolVersion = denied(r.Attributes.Permissions.WritesState), r.Attributes.ToolVersion
		if mode = r.Attributes.Mode; mode == "" && r.Attributes.Operations { // the attribute has what is inherited too
			mode = "remote"
		}
		standing.Foreign, err = o.isForeign(ctx, r)
	}
	if o.mayRun && mode != localMode {
		standing.RemoteMode = mode
	}
	return standing, err
}

// inheritedMode returns the execution mode that a new workspace would have, as far as the service tells.
func (o *organization) inheritedMode(ctx context.Context) (string, error) {
	project, err := o.findProject(ctx)
	if err != nil {
		return "", err
	} else if project != nil && project.DefaultExecutionMode != "" {
		return project.DefaultExecutionMode, nil
	}
	own, err := call(ctx, func(ctx context.Context) (*tfe.Organization, error) {
		return o.api.Organizations.Read(ctx, o.organization)
	})
	if hasStatus(err, http.StatusNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return own.DefaultExecutionMode, nil
}
