package s3

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
)

// removesFromAVersionedBucket leaves the bucket's versioning on.
func removesFromAVersionedBucket(t *testing.T, moto servers.Server) {
	address := moto("a").Settings["endpoints"].GetAttr("s3").AsString()
	ask := func(method, query, body string) string {
		request, _ := http.NewRequestWithContext(t.Context(), method, address+"/states?"+query, strings.NewReader(body))
		response, err := http.DefaultClient.Do(request)
		backendtest.OK(t, err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return string(text)
	}
	ask(http.MethodPut, "versioning", "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>")
	target, _ := url.Parse(address)

	const appends = 5
	for name, c := range map[string]struct {
		status                       int // of the answer to a batch, if it is not the server's
		answer                       string
		deletions, versions, markers int // the probe before the first append may add a marker
	}{
		"allowed": {0, "", 1, 0, 2},
		"denied":  {http.StatusOK, "<DeleteResult><Error><Code>AccessDenied</Code></Error></DeleteResult>", appends, appends, appends + 1},
		"unknown": {http.StatusNotImplemented, "<Error><Code>NotImplemented</Code></Error>", appends, appends, appends + 1},
	} {
		var deletions atomic.Int32
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				deletions.Add(1)
			}
			if r.Method == http.MethodPost && c.status != 0 {
				http.Error(w, c.answer, c.status)
				return
			}
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}))
		defer proxy.Close()
		w := backendtest.Open(t, Kind(), moto(name).Through(proxy.URL))
		for offset := range int64(appends) {
			backendtest.OK(t, w.Append(t.Context(), "1", offset, []byte("a")))
		}
		deletions.Store(0)
		backendtest.OK(t, w.Remove(t.Context(), "1"))
		segments, err := w.Segments(t.Context())
		left := ask(http.MethodGet, "versions&prefix="+name, "")
		versions, markers := strings.Count(left, "<Version>"), strings.Count(left, "<DeleteMarker>")
		if err != nil || len(segments) > 0 || int(deletions.Load()) != c.deletions || versions != c.versions || markers > c.markers {
			t.Errorf("%s: %d deletions left %q, %d versions and %d markers; %v", name, deletions.Load(), segments, versions, markers, err)
		}
	}
}
