// Package campaign holds loam-worker to -all on generated estates, kills its processes at random, and measures it. It runs on Linux.
//
//	make -C workers campaign bench
//	go test ./internal/test/campaign -run Campaign/generated -seed=7 -estates=1 -editions=5
//	go test ./internal/test/campaign -run Campaign/kills -roots=200 -workers=4 -blows=7 -patience=10s -phases=5 -v
package campaign
