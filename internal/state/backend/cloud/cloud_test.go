package cloud_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/cloud"
	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
	"loam/internal/test/backendtest/tfe"
)

var ok, fails = backendtest.OK, backendtest.Fails

func signIn(_ context.Context, h host.Host, _, token string) (*url.URL, string, error) {
	return &url.URL{Scheme: "https", Host: tfe.Host, Path: "/api/v2/"}, cmp.Or(token, h.Getenv("TOKEN"), tfe.Owner), nil
}

func serve(t *testing.T, options tfe.Options, workspaces servers.Settings) servers.Server {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its certificates from SSL_CERT_FILE")
	}
	t.Parallel()
	env := servers.TFE(t, tfe.New(options))
	return func(name string) servers.Config {
		config := servers.Config{Settings: servers.Texts("hostname", tfe.Host, "organization", name), Env: env}
		return config.With(servers.Settings{"workspaces": cty.ObjectVal(workspaces)})
	}
}

func TestContract(t *testing.T) {
	type settings = servers.Settings
	for name, c := range map[string]struct {
		kind       backend.Kind
		options    tfe.Options
		workspaces settings
		subject    backendtest.Subject
	}{
		"name": {cloud.Kind(signIn), tfe.Options{}, servers.Texts("name", "app"), backendtest.Subject{Main: "app", NoWorkspaces: true}},
		"tags": {
			cloud.Kind(signIn), tfe.Options{}, settings{"tags": cty.ObjectVal(servers.Texts("k", "v")), "project": cty.StringVal("apps")},
			backendtest.Subject{Main: "main"},
		},
		"prefix on an old server": {
			cloud.RemoteKind(signIn), tfe.Options{Old: true}, servers.Texts("prefix", "app-"),
			backendtest.Subject{Main: "main", NoHolderInfo: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.subject.New = backendtest.Fresh(c.kind, serve(t, c.options, c.workspaces))
			c.subject.NoJournal, c.subject.NeedsLock, c.subject.Conditional = true, true, true
			if c.options.Old { // see TestFencingWithoutReasons
				c.subject.Rival = []string{"TOKEN=" + tfe.Writer}
			}
			backendtest.Run(t, c.subject)
		})
	}
}

func connect(t *testing.T, config servers.Config, token string) backend.Service {
	t.Helper()
	b, err := config.Connect(t, cloud.Kind(signIn), "TOKEN="+token)
	ok(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b.(backend.Service)
}

func open(t *testing.T, b backend.Backend, name string) backend.Workspace {
	t.Helper()
	w, err := b.Open(t.Context(), name)
	ok(t, err)
	return w
}

func locked(t *testing.T, b backend.Backend, name string) backend.Workspace {
	t.Helper()
	w := open(t, b, name)
	ok(t, w.Lock(t.Context(), backend.NewLockInfo("OperationTypeApply", "1.15.0")))
	return w
}

func holds(t *testing.T, w backend.Workspace, want []byte) {
	t.Helper()
	got, err := w.Read(t.Context())
	if ok(t, err); string(got) != string(want) {
		t.Fatalf("the state is %s, want %s", got, want)
	}
}

func stateOf(serial int, outputs ...string) []byte {
	return fmt.Appendf(nil, `{"version":4,"serial":%d,"lineage":"l","outputs":{%s}}`, serial, strings.Join(outputs, ","))
}

func named() servers.Settings { return servers.Texts("name", "app") }

// Where locks have no reasons, another run of the same user shows once it has written.
func TestFencingWithoutReasons(t *testing.T) {
	b := connect(t, serve(t, tfe.Options{Old: true}, named())("org"), "")
	old := locked(t, b, "app")
	holds(t, old, nil)
	ok(t, open(t, b, "app").ForceUnlock(t.Context(), "org/app"))
	next := locked(t, b, "app")
	ok(t, next.Write(t.Context(), stateOf(1)))
	fails(t, old.Unlock(t.Context()), backend.ErrFenced)
	fails(t, old.Write(t.Context(), stateOf(2)), backend.ErrFenced)
	holds(t, next, stateOf(1))
	ok(t, next.Unlock(t.Context()))
}

// Each kind of request fails once: before it arrives, or with its answer lost.
func TestPassingFailures(t *testing.T) {
	requests := []string{"POST /workspaces", "POST /lock", "POST /state-versions", "PUT ", "GET /hosted_state", "POST /unlock"}
	for name, fail := range map[string]func(w http.ResponseWriter, r *http.Request, service http.Handler){
		"rate limit": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("X-RateLimit-Reset", "soon")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"refused": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"answer lost": func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			service.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		},
	} {
		for _, request := range requests {
			t.Run(name+" "+request, func(t *testing.T) {
				var once sync.Once
				failed := make(chan struct{})
				method, end, _ := strings.Cut(request, " ")
				before := func(w http.ResponseWriter, r *http.Request, service http.Handler) (answered bool) {
					if r.Method == method && strings.HasSuffix(r.URL.Path, end) {
						once.Do(func() { fail(w, r, service); close(failed); answered = true })
					}
					return answered
				}
				b := connect(t, serve(t, tfe.Options{Before: before}, named())("org"), "")
				w := locked(t, b, "app")
				holds(t, w, nil)
				ok(t, w.Write(t.Context(), stateOf(1)))
				ok(t, w.Write(t.Context(), stateOf(2)))
				ok(t, w.Unlock(t.Context()))
				holds(t, locked(t, b, "app"), stateOf(2))
				select {
				case <-failed:
				default:
					t.Fatal("no such request was made")
				}
			})
		}
	}
}

// The service finalizes an upload only after it has answered it.
func TestWriteAwaitsFinalVersion(t *testing.T) {
	uploads := make(chan *http.Request, 1)
	b := connect(t, serve(t, tfe.Options{Before: func(w http.ResponseWriter, r *http.Request, service http.Handler) bool {
		switch {
		case r.Method == http.MethodPut:
			body, _ := io.ReadAll(r.Body)
			uploads <- httptest.NewRequest(r.Method, "https://"+r.Host+r.URL.Path, strings.NewReader(string(body)))
		case strings.Contains(r.URL.Path, "/v2/state-versions/") && len(uploads) > 0:
			service.ServeHTTP(w, r)
			service.ServeHTTP(httptest.NewRecorder(), <-uploads)
		default:
			return false
		}
		return true
	}}, named())("org"), "")
	ok(t, locked(t, b, "app").Write(t.Context(), stateOf(1)))
	holds(t, open(t, b, "app"), stateOf(1))
}

func TestSecretsStay(t *testing.T) {
	for _, old := range []bool{false, true} { // with a redirect to the blob, and without
		t.Run(fmt.Sprint(old), func(t *testing.T) {
			config := serve(t, tfe.Options{Old: old, Before: func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				if r.Host == tfe.BlobHost && r.Header.Get("Authorization") != "" {
					t.Errorf("%s %s has the token", r.Method, r.Host)
				}
				if r.Host != tfe.BlobHost || r.Method != http.MethodGet {
					return false
				}
				http.Redirect(w, r, r.URL.Path, http.StatusFound)
				return true
			}}, named())("org")
			w := locked(t, connect(t, config, ""), "app")
			ok(t, w.Write(t.Context(), stateOf(1)))
			_, err := w.Read(t.Context())
			backendtest.Explains(t, err, "redirects")
			_, err = config.Connect(t, cloud.Kind(signIn), "TOKEN=hunter2-wrong")
			backendtest.Explains(t, err, "refuses the token")
		})
	}
}

func TestPermissions(t *testing.T) {
	config := serve(t, tfe.Options{}, servers.Settings{"tags": cty.TupleVal([]cty.Value{cty.StringVal("a")})})("org")
	owner, writer := connect(t, config, tfe.Owner), connect(t, config, tfe.Writer)
	ok(t, locked(t, owner, "held").Write(t.Context(), stateOf(1)))
	backendtest.Explains(t, open(t, writer, "held").ForceUnlock(t.Context(), "org/held"), "administrator")
	_, err := open(t, connect(t, config, tfe.Outputs), "held").Read(t.Context())
	backendtest.Explains(t, err, "may not read")

	locked(t, writer, "own")
	ok(t, open(t, writer, "own").ForceUnlock(t.Context(), "org/own"))
	doomed := locked(t, writer, "own")
	ok(t, errors.Join(doomed.Delete(t.Context()), doomed.Unlock(t.Context())))
	names, err := owner.Workspaces(t.Context())
	if ok(t, err); !slices.Equal(names, []string{"held"}) {
		t.Fatalf("the workspaces are %q", names)
	}
}

func TestPaging(t *testing.T) {
	config := serve(t, tfe.Options{}, servers.Settings{"tags": cty.TupleVal([]cty.Value{cty.StringVal("a")})})("org")
	b := connect(t, config, "")
	const big = "12345678901234567890.5"
	outputs := []string{
		`"secret":{"value":["x"],"type":["set","string"],"sensitive":true}`, `"hidden":{"value":1,"type":"number","loam_hidden":true}`,
	}
	for i := range 101 {
		ok(t, b.Adopt(t.Context(), fmt.Sprint("w", i)))
		outputs = append(outputs, fmt.Sprintf(`"n%d":{"value":%s,"type":"number"}`, i, big))
	}
	names, err := b.Workspaces(t.Context())
	if ok(t, err); len(names) != 101 {
		t.Fatalf("%d workspaces are listed", len(names))
	}
	w := locked(t, b, "w1")
	ok(t, errors.Join(w.Write(t.Context(), stateOf(1, outputs...)), w.Unlock(t.Context())))

	data, err := connect(t, config, tfe.Outputs).Outputs(t.Context(), "w1")
	ok(t, err)
	got, err := state.Decode(data)
	ok(t, err)
	want, err := state.Decode(stateOf(1, outputs...))
	ok(t, err)
	if !maps.EqualFunc(got.Outputs, want.Outputs, func(got, want state.Output) bool {
		return got.Value.RawEquals(want.Value) && got.Sensitive == (want.Sensitive || want.Hidden)
	}) {
		t.Fatalf("the outputs are %s", data)
	}
}

func TestInheritedModes(t *testing.T) {
	server := serve(t, tfe.Options{}, nil)
	for _, c := range [][3]string{{"org", "", ""}, {"remote", "", "remote"}, {"org", "agents", "agent"}} {
		workspaces := cty.ObjectVal(servers.Texts("name", "a"+c[1], "project", c[1]))
		b := connect(t, server(c[0]).With(servers.Settings{"workspaces": workspaces}), "")
		for _, exists := range []bool{false, true} {
			standing, err := b.Inspect(t.Context(), "a"+c[1])
			if ok(t, err); standing.Exists != exists || standing.RemoteMode != c[2] {
				t.Errorf("%q: %+v", c, standing)
			}
			ok(t, b.Adopt(t.Context(), "a"+c[1]))
		}
	}
}

// A run that is killed between declaring a version and uploading it leaves a lock that only force can release.
func TestForceUnlockOverPendingVersion(t *testing.T) {
	b := connect(t, serve(t, tfe.Options{Before: func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.Method == http.MethodPut {
			w.WriteHeader(http.StatusForbidden)
		}
		return r.Method == http.MethodPut
	}}, named())("org"), "")
	backendtest.Explains(t, locked(t, b, "app").Write(t.Context(), stateOf(1)), "403")
	ok(t, open(t, b, "app").ForceUnlock(t.Context(), "org/app"))
	holds(t, locked(t, b, "app"), nil)
}

// meanwhile serves, and calls a function once, in the place of the first request that has the method and the end of the path.
func meanwhile(t *testing.T, request string, instead func(b backend.Service, w http.ResponseWriter, serve func(http.ResponseWriter))) (
	b backend.Service,
) {
	var done atomic.Bool
	method, end, _ := strings.Cut(request, " ")
	b = connect(t, serve(t, tfe.Options{Before: func(w http.ResponseWriter, r *http.Request, service http.Handler) bool {
		if r.Method != method || !strings.HasSuffix(r.URL.Path, end) || done.Swap(true) {
			return false
		}
		instead(b, w, func(w http.ResponseWriter) { service.ServeHTTP(w, r) })
		return true
	}}, named())("org"), "")
	return b
}

func TestForceUnlockSparesTheNextLock(t *testing.T) {
	next := make(chan backend.Workspace, 1)
	b := meanwhile(t, "POST /unlock", func(b backend.Service, w http.ResponseWriter, serve func(http.ResponseWriter)) {
		serve(httptest.NewRecorder())
		next <- locked(t, b, "app")
		w.WriteHeader(http.StatusBadGateway)
	})
	locked(t, b, "app")
	ok(t, open(t, b, "app").ForceUnlock(t.Context(), "org/app"))
	ok(t, (<-next).Write(t.Context(), stateOf(1)))
}

// A run that is overtaken must not be told to push its state.
func TestLockBrokenBetweenCheckAndWrite(t *testing.T) {
	b := meanwhile(t, "POST /state-versions", func(b backend.Service, w http.ResponseWriter, serve func(http.ResponseWriter)) {
		ok(t, open(t, b, "app").ForceUnlock(t.Context(), "org/app"))
		serve(w)
	})
	fails(t, locked(t, b, "app").Write(t.Context(), stateOf(1)), backend.ErrFenced)
}

func TestIntermediateVersionGoesDuringRead(t *testing.T) {
	writer := make(chan backend.Workspace, 1)
	b := meanwhile(t, "GET /hosted_state", func(_ backend.Service, w http.ResponseWriter, serve func(http.ResponseWriter)) {
		holder := <-writer
		ok(t, errors.Join(holder.Write(t.Context(), stateOf(2)), holder.Unlock(t.Context())))
		serve(w)
	})
	holder := locked(t, b, "app")
	ok(t, holder.Write(t.Context(), stateOf(1)))
	writer <- holder
	holds(t, open(t, b, "app"), stateOf(2))
}

func TestEachListedNameLeadsToItsWorkspace(t *testing.T) {
	b, err := serve(t, tfe.Options{}, servers.Texts("prefix", "app-"))("org").Connect(t, cloud.RemoteKind(signIn))
	ok(t, err)
	want := []string{"app-app-x", "app-default", "x"}
	for _, name := range want {
		locked(t, b, name)
	}
	names, err := b.Workspaces(t.Context())
	if ok(t, errors.Join(err, b.Close())); !slices.Equal(names, want) {
		t.Fatalf("the workspaces are %q", names)
	}
}

func TestOldServerHasNoTagsWithValues(t *testing.T) {
	b := connect(t, serve(t, tfe.Options{Old: true}, servers.Settings{"tags": cty.ObjectVal(servers.Texts("k", "v"))})("org"), "")
	locked(t, b, "a")
	_, err := b.Workspaces(t.Context())
	backendtest.Explains(t, err, "no tags with values")
}

func TestPlaces(t *testing.T) {
	type spellings = map[backend.Place][]backendtest.Spelling
	backendtest.Places(t, cloud.Kind(nil), t.TempDir(), spellings{
		"app.terraform.io/org/app-a": {
			{Config: `{organization = "org", token = unknown, workspaces = {name = "app-a"}}`, Env: "TF_CLOUD_ORGANIZATION=other"},
			{Config: `{hostname = "App.Terraform.io:443", organization = "Org", workspaces = {tags = ["a"]}}`, Workspace: "App-a"},
			{Config: `{}`, Env: "TF_CLOUD_ORGANIZATION=org TF_WORKSPACE=app-a", Workspace: "app-a"},
		},
		"tfe.test/org/a":  {{Config: `{organization = "org", workspaces = {name = "a"}}`, Env: "TF_CLOUD_HOSTNAME=tfe.test"}},
		"unknown":         {{Config: `{organization = "org", workspaces = {name = unknown}}`}},
		"error: not both": {{Config: `{organization = "org", workspaces = {name = "a", tags = ["a"]}}`}},
		"error: name or tags": {
			{Config: `{organization = "org"}`}, {Config: `{organization = "org", workspaces = {tags = []}}`},
		},
		"error: a list or a map": {
			{Config: `{organization = "org", workspaces = {tags = "a"}}`}, {Config: `{organization = "org", workspaces = {tags = [null]}}`},
		},
		"error: no default workspace": {{Config: `{organization = "org", workspaces = {tags = {a = "b"}}}`}},
	})
	backendtest.Places(t, cloud.RemoteKind(nil), t.TempDir(), spellings{
		"app.terraform.io/org/app-a": {
			{Config: `{organization = "org", workspaces = {name = "app-a"}}`, Env: "TF_CLOUD_HOSTNAME=tfe.test"},
			{Config: `{organization = "org", workspaces = {prefix = "app-"}}`, Workspace: "a"},
			{Config: `{organization = "org", workspaces = {prefix = "app-"}}`, Workspace: "app-a"},
		},
		"error: only the workspace":    {{Config: `{organization = "org", workspaces = {name = "a"}}`, Workspace: "b"}},
		"error: either name or prefix": {{Config: `{organization = "org"}`}},
	})
}
