// Package ordering runs seeded graphs of resources, edits and failures against the fake cloud. It holds the order of
// operations to the design's table, applies in rounds to applies with known values, and estates to one configuration.
// Live takes the same estates to other backends and other programs.
//
//	go test ./internal/test/generated/ordering -seeds=200
//	go test ./internal/test/generated/ordering -run TestEstates -estates=200
//	go test ./internal/test/generated/ordering -run TestRounds -binary=/path/to/another/loam
package ordering
