// Package ordering runs seeded graphs of resources, edits and failures against the fake cloud. It holds the order of
// operations to the design's table, and plans with unknown expansions to those with known ones.
//
//	go test ./internal/test/generated/ordering -seeds=200
package ordering
