package crashtest

import (
	"testing"
	"time"

	"loam/internal/test/backendtest/servers"
)

// place is where a state is kept.
type place struct {
	block string   // a terraform block that holds the backend block; none for the working folder
	env   []string // more for the environment

	distance *servers.Distance // nil where the server answers at once

	lockID   string        // for force-unlock, where a dead run's lock stays and its journal is in the working folder
	slowness time.Duration // more for each of the campaign's operations
}

// on starts a backend's server for the length of a test.
func on(start func(testing.TB) servers.Server) func(*testing.T) place {
	return func(t *testing.T) place {
		config := start(t)("state")
		return place{block: config.Block(), env: config.Env}
	}
}

// backends are those whose locks heal and whose journal travels with the state.
func backends() map[string]func(*testing.T) place {
	return map[string]func(*testing.T) place{
		"local":   func(*testing.T) place { return place{} },
		"s3":      on(servers.S3),
		"pg":      on(servers.Postgres),
		"gcs":     on(servers.GCS),
		"azurerm": on(servers.AzureCloud),
	}
}
