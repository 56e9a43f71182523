// Package tfe is a fake of the part of HCP Terraform's API that keeps states, written from its documentation.
// Tests prove it by running terraform and tofu against it. Where the documentation allows two readings, it takes the one that is
// harder on a client.
package tfe

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// The hosts that the service answers for.
const (
	Host     = "tfe.test"
	BlobHost = "archivist.test" // its URLs are secrets, and it needs no token
)

// Each token is a user of its own, and a member of every organization.
const (
	Owner   = "hunter2-owner"
	Writer  = "hunter2-writer"  // may neither force a lock nor force a deletion
	Locker  = "hunter2-locker"  // is a Writer that may not create state versions
	Outputs = "hunter2-outputs" // may read only outputs
)

// Options choose among the servers that speak the API.
type Options struct {
	// Old has no upload URLs, intermediate versions, reasons for locks or key-value tags.
	Old bool
	// Before sees each request first, and reports whether it has answered it. It may be nil.
	Before func(w http.ResponseWriter, r *http.Request, service http.Handler) bool
}

// Service is the fake. An organization exists once it is named. One whose name has "remote" in it runs its workspaces remotely
// unless they say otherwise. Each has the projects "Default Project", "apps" and "agents", whose workspaces run on agents.
// Only the Owner sees a workspace whose name has "private" in it.
type Service struct {
	Options
	mux *http.ServeMux

	mu         sync.Mutex
	lastID     int
	workspaces []*workspace
	versions   []*version // oldest first
}

// New returns a service that holds nothing.
func New(options Options) *Service {
	s := &Service{Options: options, mux: http.NewServeMux()}
	s.mux.HandleFunc("GET "+Host+"/.well-known/terraform.json", func(w http.ResponseWriter, _ *http.Request) {
		reply{http.StatusOK, object{"tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/", "tfe.v2.2": "/api/v2/", "state.v2": "/api/v2/"}}.send(w)
	})
	s.mux.HandleFunc(BlobHost+"/v1/object/{secret}", s.blob)
	s.mux.HandleFunc("GET "+Host+"/api/state-versions/{id}/hosted_state", s.download)
	s.route("GET ping", func(request) reply { return reply{status: http.StatusNoContent} })
	s.routeOrganizations()
	s.routeWorkspaces()
	s.routeVersions()
	return s
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.Before == nil || !s.Before(w, r, s.mux) {
		s.mux.ServeHTTP(w, r)
	}
}

type object = map[string]any

type request struct {
	*http.Request
	token string
	body  []byte
}

// user is the caller's ID.
func (r request) user() string { return "user-" + strings.TrimPrefix(r.token, "hunter2-") }

type reply struct {
	status int
	body   any
}

func (a reply) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.status)
	if a.body != nil {
		_ = json.NewEncoder(w).Encode(a.body) // it fails only if the client has gone
	}
}

func failure(status int, detail string) reply {
	return reply{status, object{"errors": []object{{"status": strconv.Itoa(status), "title": http.StatusText(status), "detail": detail}}}}
}

// notFound also answers whoever is not allowed.
func notFound() reply { return failure(http.StatusNotFound, "") }

func one(data any) reply { return reply{http.StatusOK, object{"data": data}} }

func resource(kind, id string, attributes object) object {
	return object{"type": kind, "id": id, "attributes": attributes}
}

func link(kind, id string) object {
	if id == "" {
		return object{"data": nil}
	}
	return object{"data": object{"type": kind, "id": id}}
}

// page returns the part of a list that the request asks for.
func page(r request, all []object) reply {
	number, _ := strconv.Atoi(r.FormValue("page[number]"))
	size, _ := strconv.Atoi(r.FormValue("page[size]"))
	if size <= 0 {
		size = 20
	}
	number, size = max(number, 1), min(size, 100)
	pages := max(1, (len(all)+size-1)/size)
	pagination := object{"current-page": number, "next-page": nil, "total-pages": pages, "total-count": len(all)}
	if number < pages {
		pagination["next-page"] = number + 1
	}
	items := append([]object{}, all[min(len(all), (number-1)*size):min(len(all), number*size)]...)
	return reply{http.StatusOK, object{"data": items, "meta": object{"pagination": pagination}}}
}

func tokenOf(r *http.Request) (token string, valid bool) {
	token = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	return token, token == Owner || token == Writer || token == Locker || token == Outputs
}

// route serves "METHOD path" below the API's base, one request at a time.
func (s *Service) route(pattern string, serve func(request) reply) {
	method, path, _ := strings.Cut(pattern, " ")
	s.mux.HandleFunc(method+" "+Host+"/api/v2/"+path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("TFP-API-Version", "2.6")
		w.Header().Set("TFP-AppName", "HCP Terraform")
		w.Header().Set("X-RateLimit-Limit", "3000") // clients pace themselves by it, so the real 30 would slow every test
		body, err := io.ReadAll(r.Body)
		token, valid := tokenOf(r)
		if err != nil || !valid {
			failure(http.StatusUnauthorized, "").send(w)
			return
		}
		s.mu.Lock()
		answer := serve(request{r, token, body})
		s.mu.Unlock()
		answer.send(w)
	})
}

func (s *Service) newID(prefix string) string {
	s.lastID++
	return fmt.Sprintf("%s-%016d", prefix, s.lastID)
}
