package tfe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type workspace struct {
	id, organization, name, project string
	ownMode, toolVersion            string
	tags                            []string
	bindings                        map[string]string
	holder, reason                  string
	current                         *version
}

func (w *workspace) isSeenBy(r request) bool {
	return r.token == Owner || !strings.Contains(w.name, "private")
}

// projects gives each project's name by its ID.
func projects() map[string]string {
	return map[string]string{"prj-default": "Default Project", "prj-apps": "apps", "prj-agents": "agents"}
}

func defaultMode(organization, project string) string {
	switch {
	case project == "prj-agents":
		return "agent"
	case strings.Contains(organization, "remote"):
		return "remote"
	}
	return "local"
}

func (s *Service) routeOrganizations() {
	s.route("GET organizations/{org}", func(r request) reply {
		name := r.PathValue("org")
		return one(resource("organizations", name, object{"name": name, "default-execution-mode": defaultMode(name, "")}))
	})
	s.route("GET organizations/{org}/entitlement-set", func(r request) reply {
		if r.PathValue("org") == "missing" {
			return notFound()
		}
		return one(resource("entitlement-sets", "org-1", object{"operations": true, "state-storage": true}))
	})
	s.route("GET organizations/{org}/projects", func(r request) reply {
		var found []object
		for _, id := range slices.Sorted(maps.Keys(projects())) {
			if name, wanted := projects()[id], r.FormValue("filter[names]"); wanted == "" || strings.EqualFold(wanted, name) {
				attributes := object{"name": name, "default-execution-mode": defaultMode(r.PathValue("org"), id)}
				found = append(found, resource("projects", id, attributes))
			}
		}
		return page(r, found)
	})
	s.route("GET organizations/{org}/workspaces", s.list)
	s.route("POST organizations/{org}/workspaces", s.create)
}

// onWorkspace serves a path below a workspace, which is given by its ID or by its name.
func (s *Service) onWorkspace(method, below string, serve func(request, *workspace) reply) {
	find := func(r request) reply {
		w := s.named(r.PathValue("org"), r.PathValue("name"))
		if i := slices.IndexFunc(s.workspaces, func(w *workspace) bool { return w.id == r.PathValue("id") }); i >= 0 {
			w = s.workspaces[i]
		}
		if w == nil || !w.isSeenBy(r) || method != http.MethodGet && r.token == Outputs {
			return notFound()
		}
		return serve(r, w)
	}
	s.route(method+" workspaces/{id}"+below, find)
	s.route(method+" organizations/{org}/workspaces/{name}"+below, find)
}

func (s *Service) named(organization, name string) *workspace {
	for _, w := range s.workspaces {
		if w.organization == organization && strings.EqualFold(w.name, name) {
			return w
		}
	}
	return nil
}

func (s *Service) routeWorkspaces() {
	s.onWorkspace("GET", "", func(r request, w *workspace) reply { return one(s.show(r, w)) })
	s.onWorkspace("PATCH", "", s.update)
	s.onWorkspace("DELETE", "", func(r request, w *workspace) reply {
		if r.token != Owner {
			return failure(http.StatusForbidden, "Not authorized to force delete the workspace")
		}
		return s.remove(w)
	})
	s.onWorkspace("POST", "/actions/safe-delete", func(_ request, w *workspace) reply {
		if w.holder != "" {
			return failure(http.StatusConflict, "Workspace is currently locked")
		} else if w.current != nil && len(w.current.content.Resources) > 0 {
			return failure(http.StatusConflict, "Workspace is managing resources")
		}
		return s.remove(w)
	})
	s.onWorkspace("POST", "/actions/lock", s.lock)
	s.onWorkspace("POST", "/actions/unlock", s.unlock)
	s.onWorkspace("POST", "/actions/force-unlock", func(r request, w *workspace) reply {
		if r.token != Owner {
			return notFound()
		}
		return s.release(r, w)
	})
	s.onWorkspace("POST", "/relationships/tags", func(r request, w *workspace) reply {
		w.addTags(r.body)
		return reply{status: http.StatusNoContent}
	})
	if !s.Old {
		s.onWorkspace("GET", "/tag-bindings", bindings("tag-bindings"))
		s.onWorkspace("GET", "/effective-tag-bindings", bindings("effective-tag-bindings"))
		s.onWorkspace("PATCH", "/tag-bindings", func(r request, w *workspace) reply {
			w.addTags(r.body)
			return bindings("tag-bindings")(r, w)
		})
	}
}

func bindings(kind string) func(request, *workspace) reply {
	return func(_ request, w *workspace) reply {
		all := []object{}
		for key, value := range w.bindings {
			all = append(all, resource(kind, "tb-"+key, object{"key": key, "value": value}))
		}
		return one(all)
	}
}

// addTags takes a list of flat tags or of bindings.
func (w *workspace) addTags(document []byte) {
	var list struct {
		Data []struct {
			Attributes struct{ Name, Key, Value string }
		}
	}
	_ = json.Unmarshal(document, &list) // there may be none
	for _, item := range list.Data {
		if tag := item.Attributes; tag.Key != "" {
			w.bindings[tag.Key] = tag.Value
		} else if !slices.Contains(w.tags, tag.Name) {
			w.tags = append(w.tags, tag.Name)
		}
	}
}

func (s *Service) show(r request, w *workspace) object {
	mode, writes := cmp.Or(w.ownMode, defaultMode(w.organization, w.project)), r.token != Outputs
	attributes := object{
		"name": w.name, "execution-mode": mode, "operations": mode != "local", "terraform-version": cmp.Or(w.toolVersion, "latest"),
		"setting-overwrites": object{"execution-mode": w.ownMode != ""}, "locked": w.holder != "",
		"tag-names": append([]string{}, w.tags...),
		"permissions": object{
			"can-read-state-versions": writes, "can-read-state-outputs": true, "can-lock": writes,
			"can-create-state-versions": writes && r.token != Locker, "can-unlock": writes,
			"can-force-unlock": r.token == Owner, "can-force-delete": r.token == Owner, "can-queue-run": writes,
		},
	}
	if !s.Old && w.reason != "" {
		attributes["locked-reason"] = w.reason
	}
	shown, current := resource("workspaces", w.id, attributes), ""
	if w.current != nil {
		current = w.current.id
	}
	relationships := object{
		"organization": link("organizations", w.organization), "project": link("projects", w.project),
		"current-state-version": link("state-versions", current),
	}
	if w.holder != "" {
		relationships["locked-by"] = link("users", w.holder)
	}
	shown["relationships"] = relationships
	return shown
}

func (s *Service) list(r request) reply {
	var found []object
	for _, w := range s.workspaces {
		fits := w.isSeenBy(r) && w.organization == r.PathValue("org") && strings.Contains(w.name, r.FormValue("search[name]")) &&
			w.project == cmp.Or(r.FormValue("filter[project][id]"), w.project)
		for tag := range strings.SplitSeq(r.FormValue("search[tags]"), ",") {
			_, bound := w.bindings[tag]
			fits = fits && (tag == "" || bound || slices.Contains(w.tags, tag))
		}
		for i := 0; !s.Old && r.Form.Has(fmt.Sprintf("filter[tagged][%d][key]", i)); i++ {
			value, bound := w.bindings[r.FormValue(fmt.Sprintf("filter[tagged][%d][key]", i))]
			fits = fits && bound && value == r.FormValue(fmt.Sprintf("filter[tagged][%d][value]", i))
		}
		if fits {
			found = append(found, s.show(r, w))
		}
	}
	return page(r, found)
}

type workspaceRequest struct {
	Data struct {
		Attributes struct {
			Name        string
			Mode        string `json:"execution-mode"`
			ToolVersion string `json:"terraform-version"`
		}
		Relationships struct {
			Project  struct{ Data struct{ ID string } }
			Tags     json.RawMessage
			Bindings json.RawMessage `json:"tag-bindings"`
		}
	}
}

var validName = regexp.MustCompile(`^[\w-]+$`)

func (s *Service) create(r request) reply {
	var asked workspaceRequest
	switch err := json.Unmarshal(r.body, &asked); {
	case r.token == Outputs:
		return notFound()
	case err != nil || !validName.MatchString(asked.Data.Attributes.Name):
		return failure(http.StatusUnprocessableEntity, "Name is invalid")
	case s.named(r.PathValue("org"), asked.Data.Attributes.Name) != nil:
		return failure(http.StatusUnprocessableEntity, "Name has already been taken")
	}
	w := &workspace{
		id: s.newID("ws"), organization: r.PathValue("org"), name: asked.Data.Attributes.Name, project: "prj-default",
		bindings: map[string]string{},
	}
	s.workspaces = append(s.workspaces, w)
	return reply{http.StatusCreated, s.update(r, w).body}
}

func (s *Service) update(r request, w *workspace) reply {
	var asked workspaceRequest
	if json.Unmarshal(r.body, &asked) != nil {
		return failure(http.StatusUnprocessableEntity, "Malformed request")
	}
	attributes, relationships := asked.Data.Attributes, asked.Data.Relationships
	w.ownMode, w.toolVersion = cmp.Or(attributes.Mode, w.ownMode), cmp.Or(attributes.ToolVersion, w.toolVersion)
	w.project = cmp.Or(relationships.Project.Data.ID, w.project)
	w.addTags(relationships.Tags)
	w.addTags(relationships.Bindings)
	return one(s.show(r, w))
}

// SetMode gives a workspace an execution mode of its own and a Terraform version, which may be empty, as its settings page does.
// It reports whether there is such a workspace.
func (s *Service) SetMode(organization, name, mode, toolVersion string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.named(organization, name)
	if w != nil {
		w.ownMode, w.toolVersion = mode, toolVersion
	}
	return w != nil
}

func (s *Service) remove(w *workspace) reply {
	s.workspaces = slices.DeleteFunc(s.workspaces, func(other *workspace) bool { return other == w })
	return reply{status: http.StatusNoContent}
}

func (s *Service) lock(r request, w *workspace) reply {
	if w.holder != "" {
		return failure(http.StatusConflict, "Unable to lock workspace. The workspace is already locked.")
	}
	var asked struct{ Reason string }
	_ = json.Unmarshal(r.body, &asked) // it is optional
	w.holder, w.reason = r.user(), asked.Reason
	return one(s.show(r, w))
}

func (s *Service) unlock(r request, w *workspace) reply {
	if w.holder != "" && w.holder != r.user() {
		return failure(http.StatusConflict, "Unable to unlock workspace. The workspace is locked by User "+w.holder)
	} else if all := s.versionsOf(w); w.holder != "" && len(all) > 0 && all[0].status == pending {
		return failure(http.StatusServiceUnavailable, "Unable to unlock workspace. The latest state version is still pending.")
	}
	return s.release(r, w)
}

// release makes the last intermediate version the current one, and deletes the others.
func (s *Service) release(r request, w *workspace) reply {
	if w.holder == "" {
		return failure(http.StatusConflict, "Unable to unlock workspace. The workspace is already unlocked.")
	}
	s.discardPending(w)
	last := s.newest(w)
	s.versions = slices.DeleteFunc(s.versions, func(v *version) bool { return v.of == w && v != last && v.isIntermediate() })
	w.holder, w.reason, w.current = "", "", last
	return one(s.show(r, w))
}
