package retry

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestThePauseThatAServerAsksFor(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-3": 0, "45": 45 * time.Second, "86400": longestAsked,
		"Sat, 01 Jan 2000 00:01:00 GMT": time.Minute, // the test's clock starts in that year
		"Fri, 31 Dec 1999 00:00:00 GMT": 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_ = Policy{Retries: 1}.Do(t.Context(), func(context.Context) error {
				return IfStatus(http.StatusServiceUnavailable, http.Header{"Retry-After": {text}}, errors.New("busy"))
			})
			if got := time.Since(start); got != want {
				t.Errorf("%q: paused for %s", text, got)
			}
		})
	}
}
