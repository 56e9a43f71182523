package servers

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/state/backend"
)

// HTTP starts a server that keeps states as GitLab does, for the user "loam" with the password "token".
func HTTP(t testing.TB) Server {
	states := map[string]*servedState{}
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(s *servedState, r *http.Request, body []byte) (int, []byte)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != "loam" || password != "token" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			name := r.PathValue("name")
			if states[name] == nil {
				states[name] = &servedState{}
			}
			body, _ := io.ReadAll(r.Body) // already in memory
			status, answer := serve(states[name], r, body)
			w.WriteHeader(status)
			_, _ = w.Write(answer)
		})
	}
	handle("GET /state/{name}", (*servedState).read)
	handle("POST /state/{name}", (*servedState).write)
	handle("POST /state/{name}/lock", (*servedState).lock)
	handle("DELETE /state/{name}/lock", (*servedState).unlock)
	address := oneAtATime(t, mux)
	return func(name string) Config {
		state := address + "/state/" + name
		return Config{Type: "http", Settings: Settings{
			"address": cty.StringVal(state), "username": cty.StringVal("loam"), "password": cty.StringVal("token"),
			"lock_address": cty.StringVal(state + "/lock"), "lock_method": cty.StringVal(http.MethodPost),
			"unlock_address": cty.StringVal(state + "/lock"), "unlock_method": cty.StringVal(http.MethodDelete),
		}}
	}
}

type servedState struct {
	data    []byte
	serials []int
	holder  backend.LockInfo
}

func (s *servedState) read(*http.Request, []byte) (int, []byte) {
	if s.data == nil {
		return http.StatusNoContent, nil
	}
	return http.StatusOK, s.data
}

func (s *servedState) write(r *http.Request, body []byte) (int, []byte) {
	var state struct{ Serial int }
	if r.URL.Query().Get("ID") != s.holder.ID {
		return http.StatusConflict, nil
	} else if json.Unmarshal(body, &state) != nil || slices.Contains(s.serials, state.Serial) {
		return http.StatusUnprocessableEntity, nil
	}
	s.data, s.serials = body, append(s.serials, state.Serial)
	return http.StatusOK, nil
}

func (s *servedState) lock(_ *http.Request, body []byte) (int, []byte) {
	if s.holder.ID != "" {
		holder, _ := json.Marshal(s.holder)
		return http.StatusConflict, holder
	} else if json.Unmarshal(body, &s.holder) != nil {
		return http.StatusBadRequest, nil
	}
	return http.StatusOK, nil
}

// unlock releases any lock if the request names none, and does not say who holds one that it refuses to release.
func (s *servedState) unlock(_ *http.Request, body []byte) (int, []byte) {
	var asked backend.LockInfo
	if json.Unmarshal(body, &asked) == nil && asked.ID != s.holder.ID {
		return http.StatusConflict, nil
	}
	s.holder = backend.LockInfo{}
	return http.StatusOK, nil
}
