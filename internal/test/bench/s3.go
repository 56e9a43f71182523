package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"loam/internal/test/backendtest/servers"
)

const (
	s3Latency = 50 * time.Millisecond
	s3Creates = 200
	s3Config  = `terraform {
  backend "s3" {
    bucket         = "states"
    key            = %q
    region         = "us-east-1"
    access_key     = "test"
    secret_key     = "test"
    endpoints      = { s3 = %q }
    use_path_style = true
    use_lockfile   = true

    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }
}
resource "null_resource" "a" { count = %d }
`
)

// applyOnS3 times quick creates whose state is in a bucket some way off. The tools take turns, and the median of some rounds counts.
func (b *bench) applyOnS3() error {
	moto, stop, err := startMoto()
	if err != nil {
		return err
	}
	defer stop()
	distance := &servers.Distance{Server: moto, RoundTrip: s3Latency}
	proxy := httptest.NewServer(distance)
	defer proxy.Close()

	var walls [2][]time.Duration
	requests := map[time.Duration]int64{}
	for range rounds {
		for i, tool := range []string{b.loam, "tofu"} {
			wall, err := b.createOnS3(tool, proxy.URL, distance)
			if err != nil {
				return err
			}
			walls[i], requests[wall] = append(walls[i], wall), distance.Requests.Load()
		}
	}
	slices.Sort(walls[0])
	slices.Sort(walls[1])
	ours, theirs := walls[0][rounds/2], walls[1][rounds/2]
	fmt.Println("\n| Creates | To S3 | Loam | OpenTofu | Times as long |\n|--:|--:|--:|--:|--:|")
	fmt.Printf("| %d | %s | %.2f s, %d requests | %.2f s, %d requests | %.2f |\n",
		s3Creates, s3Latency, ours.Seconds(), requests[ours], theirs.Seconds(), requests[theirs], float64(ours)/float64(theirs))
	return nil
}

// createOnS3 applies to a new state, and leaves the count of that command's requests in distance.
func (b *bench) createOnS3(tool, endpoint string, distance *servers.Distance) (time.Duration, error) {
	dir, err := os.MkdirTemp("", "loam-bench-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	config := fmt.Appendf(nil, s3Config, filepath.Base(dir), endpoint, s3Creates)
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), config, 0o644); err != nil {
		return 0, err
	}
	if _, err := measure(tool, dir, step{"init", []string{"init", "-input=false"}}, b.limit); err != nil {
		return 0, err
	}
	distance.Requests.Store(0)
	m, err := measure(tool, dir, applyStep, b.limit)
	return m.wall, err
}

// startMoto serves the bucket "states" on loopback.
func startMoto() (address *url.URL, stop func(), err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	address = &url.URL{Scheme: "http", Host: free.Addr().String()}
	free.Close()
	ctx, cancel := context.WithCancel(context.Background())
	moto := exec.CommandContext(ctx, "moto_server", "-H", address.Hostname(), "-p", address.Port())
	stop = func() { cancel(); _ = moto.Wait() }
	if err := moto.Start(); err != nil {
		stop()
		return nil, nil, err
	}
	create, _ := http.NewRequestWithContext(ctx, http.MethodPut, address.JoinPath("states").String(), nil)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		response, err := http.DefaultClient.Do(create)
		if err == nil {
			return address, stop, response.Body.Close()
		} else if time.Now().After(deadline) {
			stop()
			return nil, nil, fmt.Errorf("moto does not answer: %w", err)
		}
	}
}
