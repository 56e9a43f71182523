package crashtest

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"loam/internal/test/backendtest/servers"
	"loam/internal/test/testprovider/cloud"
)

// lanes is how many states the campaign works on at once, since it mostly waits.
const lanes = 6

func campaignWithLatency(t *testing.T) {
	server := servers.S3(t)
	var c campaign
	var all sync.WaitGroup
	for lane := range lanes {
		all.Go(func() {
			t.Run(fmt.Sprint(lane), func(t *testing.T) {
				w := newWorld(t, farAway(t, server(fmt.Sprint("lane-", lane))), campaignConfig)
				c.fight(w, max((*kills+lane)/lanes, 1), uint64(lane))
			})
		})
	}
	all.Wait()
	if !t.Failed() {
		t.Log(&c)
	}
}

func farAway(t *testing.T, config servers.Config) place {
	target, _ := url.Parse(config.Settings["endpoints"].GetAttr("s3").AsString())
	distance := &servers.Distance{Server: target, RoundTrip: *latency}
	proxy := httptest.NewServer(distance)
	t.Cleanup(proxy.Close)
	return place{block: config.Through(proxy.URL).Block(), distance: distance}
}

// stall lets no further call end, until the process has. It returns once Loam has had ample time to send the results that it has.
func (w *world) stall(p *process) {
	w.steer("hold.create", "")
	w.steer("hold.delete", "")
	for sent := int64(-1); sent != w.distance.Requests.Load() || w.distance.UnderWay.Load() > 0; time.Sleep(1500 * time.Millisecond) {
		sent = w.distance.Requests.Load()
	}
	w.kill(p, 0)
	w.await("the providers to end", func() bool { return len(w.providers()) == 0 })
	w.unsteer("hold.create")
	w.unsteer("hold.delete")
}

// hasEveryAnswer wants no doubt about a call that the cloud has answered.
func (w *world) hasEveryAnswer(known knowledge) {
	w.Helper()
	operations := map[string]string{"create": "create ", "delete": "destroy "}
	for _, call := range w.changes() {
		if call.Event == cloud.Done && known.doubts[operations[call.Op]+addressOf(call.Name)] {
			w.Fatalf("the result of %+v waited for another operation:\n%s", call, known.warnings)
		}
	}
}
