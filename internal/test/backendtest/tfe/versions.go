package tfe

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const pending, finalized, discarded = "pending", "finalized", "discarded"

type version struct {
	id, status string
	of         *workspace
	declared   declaration
	data       []byte
	content    content
	outputs    map[string]output // nil until they have been processed
}

func (v *version) isIntermediate() bool { return v.of.current == nil || v.id > v.of.current.id }

// declaration is what a client says of a new version.
type declaration struct {
	Serial  *int64
	MD5     string
	Lineage string
	Force   bool
	State   []byte
	Outputs []byte `json:"json-state-outputs"`
}

// content is what the service reads in a state.
type content struct {
	Serial    int64
	Lineage   string
	Outputs   map[string]output
	Resources []json.RawMessage
}

type output struct {
	Value, Type json.RawMessage
	Sensitive   bool
}

func (s *Service) routeVersions() {
	s.onWorkspace("POST", "/state-versions", s.createVersion)
	s.onWorkspace("GET", "/current-state-version", func(r request, w *workspace) reply { return s.showVersion(r, w.current) })
	s.route("GET state-versions/{id}", func(r request) reply { return s.showVersion(r, s.version(r.PathValue("id"))) })
	s.route("GET state-versions", func(r request) reply {
		w := s.named(r.FormValue("filter[organization][name]"), r.FormValue("filter[workspace][name]"))
		if w == nil || r.token == Outputs {
			return notFound()
		}
		var found []object
		for _, v := range s.versionsOf(w) {
			if status := r.FormValue("filter[status]"); status == "" || status == v.status {
				found = append(found, s.describe(v))
			}
		}
		return page(r, found)
	})
	s.onWorkspace("GET", "/current-state-version-outputs", currentOutputs)
	s.route("GET state-version-outputs/{id}", func(r request) reply {
		id, name, _ := strings.Cut(strings.TrimPrefix(r.PathValue("id"), "wsout-"), "_")
		if v := s.version(id); v != nil && v.outputs[name].Type != nil {
			return one(v.output(name, true))
		}
		return notFound()
	})
}

func (s *Service) version(id string) *version {
	if i := slices.IndexFunc(s.versions, func(v *version) bool { return v.id == id }); i >= 0 {
		return s.versions[i]
	}
	return nil
}

// versionsOf lists the newest first.
func (s *Service) versionsOf(w *workspace) (found []*version) {
	for _, v := range slices.Backward(s.versions) {
		if v.of == w {
			found = append(found, v)
		}
	}
	return found
}

func (s *Service) newest(w *workspace) *version {
	for _, v := range s.versionsOf(w) {
		if v.status == finalized {
			return v
		}
	}
	return nil
}

func (s *Service) discardPending(w *workspace) {
	for _, v := range s.versionsOf(w) {
		if v.status == pending {
			v.status = discarded
		}
	}
}

func (s *Service) showVersion(r request, v *version) reply {
	if v == nil || r.token == Outputs {
		return notFound()
	}
	return one(s.describe(v))
}

func (s *Service) describe(v *version) object {
	attributes := object{"serial": v.declared.Serial, "resources-processed": v.outputs != nil}
	if !s.Old {
		attributes["status"], attributes["intermediate"] = v.status, v.isIntermediate()
	}
	switch blob := "https://" + BlobHost + "/v1/object/hunter2-" + v.id; {
	case v.status == pending:
		attributes["hosted-state-upload-url"], attributes["hosted-json-state-upload-url"] = blob, blob+".json"
	case s.Old:
		attributes["hosted-state-download-url"] = blob
	default:
		attributes["hosted-state-download-url"] = "https://" + Host + "/api/state-versions/" + v.id + "/hosted_state"
	}
	return resource("state-versions", v.id, attributes)
}

func (s *Service) createVersion(r request, w *workspace) reply {
	var asked struct {
		Data struct{ Attributes declaration }
	}
	err := json.Unmarshal(r.body, &asked)
	d, last := asked.Data.Attributes, s.newest(w)
	switch {
	case r.token == Locker:
		return notFound()
	case err != nil || d.Serial == nil || d.MD5 == "":
		return failure(http.StatusUnprocessableEntity, "Malformed request")
	case s.Old && d.State == nil:
		return failure(http.StatusBadRequest, "param is missing or the value is empty: state")
	case w.holder != r.user():
		return failure(http.StatusConflict, "The workspace must be locked by the user creating a state version")
	case last == nil || d.Force:
	case d.Lineage != "" && d.Lineage != last.content.Lineage:
		return failure(http.StatusConflict, "The lineage provided in the state file does not match the current state's")
	case *d.Serial <= last.content.Serial:
		return failure(http.StatusConflict, "The serial provided in the state file is not greater than the current state's")
	}
	v := &version{id: s.newID("sv"), status: pending, of: w, declared: d}
	if d.State != nil && !s.finalize(v, d.State) {
		return failure(http.StatusPreconditionFailed, "The MD5 hash, serial or lineage does not match the state")
	}
	s.discardPending(w)
	s.versions = append(s.versions, v)
	return reply{http.StatusCreated, object{"data": s.describe(v)}}
}

// finalize takes the data if it is what was declared.
func (s *Service) finalize(v *version, data []byte) bool {
	d := v.declared
	if json.Unmarshal(data, &v.content) != nil || fmt.Sprintf("%x", md5.Sum(data)) != d.MD5 || v.content.Serial != *d.Serial ||
		d.Lineage != "" && d.Lineage != v.content.Lineage || d.Outputs != nil && json.Unmarshal(d.Outputs, &v.outputs) != nil {
		return false
	}
	v.data, v.status = data, finalized
	if s.Old {
		v.of.current = v
	}
	return true
}

func (s *Service) download(w http.ResponseWriter, r *http.Request) {
	if token, valid := tokenOf(r); !valid || token == Outputs {
		notFound().send(w)
		return
	}
	http.Redirect(w, r, "https://"+BlobHost+"/v1/object/hunter2-"+r.PathValue("id"), http.StatusFound)
}

func (s *Service) blob(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	id, isJSON := strings.CutSuffix(strings.TrimPrefix(r.PathValue("secret"), "hunter2-"), ".json")
	switch v := s.version(id); {
	case err != nil || v == nil:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		_, _ = w.Write(v.data)
	case !isJSON && (v.status != pending || !s.finalize(v, body)):
		w.WriteHeader(http.StatusPreconditionFailed)
	}
}

// currentOutputs is not ready the first time, for a version that came without its outputs.
func currentOutputs(r request, w *workspace) reply {
	v := w.current
	if v == nil {
		return notFound()
	} else if v.outputs == nil {
		v.outputs = map[string]output{}
		maps.Copy(v.outputs, v.content.Outputs)
		return failure(http.StatusServiceUnavailable, "State version outputs are being processed")
	}
	var all []object
	for _, name := range slices.Sorted(maps.Keys(v.outputs)) {
		all = append(all, v.output(name, false))
	}
	return page(r, all)
}

func (v *version) output(name string, reveal bool) object {
	o := v.outputs[name]
	if o.Sensitive && !reveal {
		o.Value = nil
	}
	return resource("state-version-outputs", "wsout-"+v.id+"_"+name,
		object{"name": name, "sensitive": o.Sensitive, "value": o.Value, "detailed-type": o.Type})
}
