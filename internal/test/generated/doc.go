// Package generated puts Loam and a reference tool through the scripts that package program makes. It compares exit
// codes, warnings, the whole JSON plan, the providers' calls and the state, and tests the laws for caches and secrets.
//
//	go test ./internal/test/generated -seeds=200           # make campaign tries 3,000
//	go test ./internal/test/generated -seed=17 -seeds=1 -run Seeds -shrink
//	go test ./internal/test/generated -binary=/path/to/loam
//
// A failure prints its script. Saved in testdata, that is a test of its own.
package generated
