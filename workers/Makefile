.PHONY: build try test campaign bench lint

# As for Loam itself: another Go would change what base64gzip returns.
export GOTOOLCHAIN := go$(shell sed -n 's/^go //p' go.mod)

build:
	go build -o loam-worker ./cmd/loam-worker

try:
	@./try.sh

# The tests build what they run, so Go's test cache cannot tell when they are stale.
test:
	go test -vet=off -count=1 -timeout=20m ./...

# Holds generated estates to -all, and kills the processes of a large one at random.
ESTATES := 30
campaign:
	@tools="$$(../scripts/toolbox.sh)" && eval "$$tools" && CI=true go test -vet=off -count=1 -timeout=0 -v ./internal/test/campaign \
	-estates=$(ESTATES) -editions=5 -roots=200 -workers=4 -phases=5 -blows=7 -patience=10s

CASES := .
bench:
	@tools="$$(../scripts/toolbox.sh)" && eval "$$tools" && \
	CI=true go test -vet=off -timeout=0 -run='^$$' -bench='$(CASES)' -benchtime=1x ./internal/test/campaign

lint:
	go vet ./...
	golangci-lint run --config ../.golangci.yml ./...
