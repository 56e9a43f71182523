.PHONY: build try test campaign lint

# As for Loam itself: another Go would change what base64gzip returns.
export GOTOOLCHAIN := go$(shell sed -n 's/^go //p' go.mod)

build:
	go build -o loam-worker ./cmd/loam-worker

try:
	@./try.sh

# The tests build what they run, so Go's test cache cannot tell when they are stale.
test:
	go test -vet=off -count=1 -timeout=20m ./...

lint:
	go vet ./...
	golangci-lint run --config ../.golangci.yml ./...
