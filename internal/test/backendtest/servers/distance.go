package servers

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"
)

// Distance is a proxy that makes a loopback server seem far away. Half of each round trip comes before the server, and half after.
type Distance struct {
	Server    *url.URL
	RoundTrip time.Duration
	Requests  atomic.Int64 // that have been sent
	UnderWay  atomic.Int64 // those of them that have no answer yet
}

// ServeHTTP passes on a request that was sent whole, even if its client dies.
func (d *Distance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.UnderWay.Add(1)
	defer d.UnderWay.Add(-1)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	d.Requests.Add(1)
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context())) // or the proxy would watch the connection instead
	defer cancel()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	proxy := httputil.NewSingleHostReverseProxy(d.Server)
	proxy.ModifyResponse = func(*http.Response) error {
		time.Sleep(d.RoundTrip / 2)
		return nil
	}
	time.Sleep(d.RoundTrip / 2)
	proxy.ServeHTTP(w, r)
}
