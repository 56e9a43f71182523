package crashtest

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/backendtest/servers"
	"loam/internal/test/backendtest/tfe"
)

// TestCampaignInACloudWorkspace goes on in the same folder after each kill, and force-unlock.
// With -kills, operations and uploads are slow: a run stores snapshots on its way, and a kill can leave one of them pending.
func TestCampaignInACloudWorkspace(t *testing.T) {
	t.Parallel()
	p := place{lockID: "org/app"}
	if *kills > 0 {
		p.slowness = 200 * time.Millisecond
	}
	var forced atomic.Int32
	service := tfe.New(tfe.Options{Before: func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if strings.HasSuffix(r.URL.Path, "/force-unlock") {
			forced.Add(1)
		} else if r.Method == http.MethodPut {
			body, _ := io.ReadAll(r.Body) // only then does the context tell that the client has gone
			r.Body = io.NopCloser(bytes.NewReader(body))
			time.Sleep(p.slowness)
			return r.Context().Err() != nil
		}
		return false
	}})
	settings := servers.Texts("hostname", tfe.Host, "organization", "org")
	settings["workspaces"] = cty.ObjectVal(servers.Texts("name", "app"))
	p.block, p.env = servers.Config{Type: "cloud", Settings: settings}.Block(), servers.TFE(t, service)
	var c campaign
	c.fight(newWorld(t, p, campaignConfig), max(*kills/3, 1), 0)
	t.Logf("%s; %d kills left a version pending", &c, forced.Load())
}

// breakLock releases the lock of a run that was killed, unless that had come so far itself.
func (w *world) breakLock() {
	w.Helper()
	p := w.start("force-unlock", "-force", w.lockID)
	if <-p.ended; !p.ProcessState.Success() {
		w.ends(p, 1, "the state is not locked")
	}
}
