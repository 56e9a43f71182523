package backendtest

import (
	"strings"
	"testing"

	"loam/internal/state/backend"
)

// Configured is a state's configuration on a test server.
type Configured interface {
	Connect(t testing.TB, kind backend.Kind, env ...string) (backend.Backend, error)
}

// Fresh returns a Subject's New, which picks an unused name on the server each time.
func Fresh[C Configured](kind backend.Kind, server func(name string) C) func(*testing.T) Connect {
	return func(t *testing.T) Connect {
		config := server("s" + backend.NewID()[:8])
		return func(env ...string) backend.Backend {
			t.Helper()
			b, err := config.Connect(t, kind, env...)
			OK(t, err)
			return b
		}
	}
}

// Open returns a handle on the default workspace, until the test ends.
func Open(t *testing.T, kind backend.Kind, config Configured) backend.Workspace {
	t.Helper()
	b, err := config.Connect(t, kind)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return fixture{T: t, backend: b}.handle()
}

// OK ends the test on an error.
func OK(t *testing.T, err error) {
	t.Helper()
	fixture{T: t}.ok(err)
}

// Fails ends the test unless err is want.
func Fails(t *testing.T, err, want error) {
	t.Helper()
	fixture{T: t}.fails(err, want)
}

// Secret is a text that tests put where a credential goes.
const Secret = "hunter2"

// Explains ends the test unless err has the text, and lacks Secret.
func Explains(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), Secret) {
		t.Fatalf("got %v, want an error that says %q and no secret", err, text)
	}
}
