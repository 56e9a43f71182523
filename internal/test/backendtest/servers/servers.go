// Package servers starts a loopback server for each remote backend, for the length of a test.
//
// To shorten the lease of Loam's locks, set LOAM_LOCK_LEASE (such as "2s") for the program that takes them.
package servers

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/state/backend"
)

// Server gives the configuration of a state on it, with locking on. Each name, made of lower-case
// letters, digits and "-", is another state with its own workspaces.
type Server func(name string) Config

// Config is a backend's configuration.
type Config struct {
	Type     string
	Settings Settings
	Env      []string // NAME=value, for the program that uses it; only the servers behind TLS need any
	Dir      string   // the host's folder in Connect; an empty one if not set
}

// Settings are a backend block's arguments.
type Settings map[string]cty.Value

// With returns a copy that has these settings too.
func (c Config) With(more Settings) Config {
	c.Settings = maps.Clone(c.Settings)
	maps.Copy(c.Settings, more)
	return c
}

// Block returns a terraform block that holds the backend block.
func (c Config) Block() string {
	file := hclwrite.NewEmptyFile()
	block := hclwrite.NewBlock("backend", []string{c.Type})
	if c.Type == "cloud" {
		block = hclwrite.NewBlock("cloud", nil)
	}
	c.Settings.fill(file.Body().AppendNewBlock("terraform", nil).Body().AppendBlock(block).Body())
	return string(file.Bytes())
}

func (s Settings) fill(body *hclwrite.Body) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if name == "workspaces" {
			Settings(s[name].AsValueMap()).fill(body.AppendNewBlock(name, nil).Body())
		} else {
			body.SetAttributeValue(name, s[name])
		}
	}
}

// Connect opens the backend in this process. Its host has only Env and env, and Dir is also its home.
func (c Config) Connect(t testing.TB, kind backend.Kind, env ...string) (backend.Backend, error) {
	t.Helper()
	settings, err := kind.Schema.Coerce(cty.ObjectVal(c.Settings))
	if err != nil {
		t.Fatal(err)
	}
	if c.Dir == "" {
		c.Dir = t.TempDir()
	}
	offline := []string{"HOME=" + c.Dir, "USERPROFILE=" + c.Dir, "AWS_EC2_METADATA_DISABLED=true"}
	return kind.New(t.Context(), host.New(c.Dir, slices.Concat(offline, c.Env, env)), settings)
}

// oneAtATime serves an emulator whose conditional writes are not atomic, as the real service's are.
// A client that is paused in the middle of a request holds up nobody.
func oneAtATime(t testing.TB, emulator http.Handler) string {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r = r.WithContext(t.Context()) // a request that has arrived is finished, even if its client dies
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		func() {
			mu.Lock()
			defer mu.Unlock()
			emulator.ServeHTTP(answer, r)
		}()
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func request(t testing.TB, method, url, body string, header http.Header) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader([]byte(body)))
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(r.Header, header)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode >= 300 {
		t.Fatalf("%s %s: %s\n%s", method, url, response.Status, text)
	}
}

// Texts makes settings of names and their strings.
func Texts(pairs ...string) Settings {
	settings := Settings{}
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = cty.StringVal(pair[1])
	}
	return settings
}
