package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const apiLatency = 150 * time.Millisecond

// logsAPI answers for CloudWatch Logs as if every log group existed. Once it is slow, it throttles what exceeds its rate.
type logsAPI struct {
	rate float64 // requests a second, and as many in a burst; 0 is no limit

	mu                  sync.Mutex
	slow                bool
	requests, throttled int
	spent               float64
	last                time.Time
}

func (a *logsAPI) admit() (admitted bool, delay time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.slow {
		return true, 0
	}
	a.requests++
	a.spent, a.last = max(0, a.spent-time.Since(a.last).Seconds()*a.rate), time.Now()
	if a.rate > 0 && a.spent+1 > a.rate {
		a.throttled++
		return false, apiLatency
	}
	a.spent++
	return true, apiLatency
}

func (a *logsAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ LogGroupNamePrefix string }
	err := json.NewDecoder(r.Body).Decode(&request)
	admitted, delay := a.admit()
	time.Sleep(delay)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !admitted:
		http.Error(w, `{"__type": "ThrottlingException", "message": "Rate exceeded"}`, http.StatusBadRequest)
	case strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".DescribeLogGroups"):
		fmt.Fprintf(w, `{"logGroups": [{"logGroupName": "%s", "arn": "arn:aws:logs:us-east-1:123456789012:log-group:%[1]s:*"}]}`,
			request.LogGroupNamePrefix)
	default:
		fmt.Fprint(w, "{}")
	}
}

// restart makes the API slow, and returns the requests that it has counted until now.
func (a *logsAPI) restart() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	counted := fmt.Sprintf("%d requests, %d throttled", a.requests, a.throttled)
	a.slow, a.requests, a.throttled, a.spent = true, 0, 0, 0
	return counted
}

// slowAPI times a no-op plan of log groups under the AWS provider.
func (b *bench) slowAPI() error {
	fmt.Println("\n| Log groups | Requests a second | Loam | OpenTofu | Times as fast |\n|--:|--:|--:|--:|--:|")
	for _, c := range []struct {
		groups int
		rate   float64
		limit  string
	}{{1000, 0, "no limit"}, {300, 0, "no limit"}, {300, 50, "50"}} {
		cells, ratio, err := b.planLogGroups(c.groups, &logsAPI{rate: c.rate})
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %s | %s | %.1f |\n", c.groups, c.limit, strings.Join(cells, " | "), ratio)
	}
	return nil
}

// planLogGroups gives the median of some rounds for Loam and for OpenTofu.
func (b *bench) planLogGroups(groups int, api *logsAPI) (cells []string, ratio float64, err error) {
	server := httptest.NewServer(api)
	defer server.Close()
	dir, err := os.MkdirTemp("", "loam-bench-")
	if err != nil {
		return nil, 0, err
	}
	defer os.RemoveAll(dir)
	// An endpoints block would cost either tool some seconds, whatever the API.
	if err := os.Setenv("AWS_ENDPOINT_URL", server.URL); err != nil {
		return nil, 0, err
	}
	defer os.Unsetenv("AWS_ENDPOINT_URL")
	const resource = "resource \"aws_cloudwatch_log_group\" \"a\" {\n  count = %d\n  name = \"a-${count.index}\"\n}\n"
	config := fmt.Sprintf(awsProvider+resource, "", groups)
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config), 0o644); err != nil {
		return nil, 0, err
	}
	if _, err := measure("tofu", dir, step{"init", []string{"init", "-input=false"}}, b.limit); err != nil {
		return nil, 0, err
	}
	if _, err := measure(b.loam, dir, applyStep, b.limit); err != nil {
		return nil, 0, err
	}
	api.restart()
	var walls []time.Duration
	for _, tool := range []string{b.loam, "tofu"} {
		var times []time.Duration
		counts := map[time.Duration]string{}
		for range rounds {
			m, err := measure(tool, dir, noOpStep, b.limit)
			if err != nil {
				return nil, 0, err
			}
			times, counts[m.wall] = append(times, m.wall), api.restart()
		}
		slices.Sort(times)
		wall := times[rounds/2]
		walls, cells = append(walls, wall), append(cells, fmt.Sprintf("%.1f s, %s", wall.Seconds(), counts[wall]))
	}
	return cells, float64(walls[1]) / float64(walls[0]), nil
}
