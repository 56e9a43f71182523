# The packages in which goroutines meet, without two slow tests that start none.
RACE := $(addprefix ./internal/,engine engine/eval graph lang/expr project provider/plugin state/store) \
	-skip '^(TestLimits|TestOptimizeKeepsResults)$$'
# The scripts' loam is the test binary itself, so they take cli and moduletest through the detector too.
# Between them these start each kind of goroutine. make race takes all.
RACE_SCRIPTS := ./internal/cli -run \
	'^(TestScript|TestLiveViewOnATerminal)$$/^(action_failures|apply|estate_(life|rounds|view)|history|install_missing|interrupt|json_into|parallelism_patterns|rounds|test_mocks|wide_reads)$$'
# Lint runs vet. Each go test would otherwise analyse all the clouds' SDKs again.
TEST := go test -vet=off

# Go 1.27 compresses differently, which would change what base64gzip returns.
export GOTOOLCHAIN := go$(shell sed -n 's/^go //p' go.mod)

.PHONY: build test race campaign examples lint bench dist dist-test wine-test install

build:
	go build -o loam ./cmd/loam

# Tests that need an outside program skip without it, and fail under CI=true.
test:
	@tools="$$(scripts/toolbox.sh)" && eval "$$tools" && set -x && \
	$(TEST) -timeout=30m ./... && \
	if [ "$$(go env CGO_ENABLED)" = 1 ]; then $(TEST) -race $(RACE) && $(TEST) -race $(RACE_SCRIPTS); \
	else echo 'skipped: the race detector, which needs a C compiler' && [ "$$CI" != true ]; fi && \
	$(MAKE) -C providers/awstags test && $(MAKE) -C workers test

race:
	@tools="$$(scripts/toolbox.sh)" && eval "$$tools" && \
	CI=true $(TEST) -race -timeout=30m ./internal/cli -run '^TestScript$$' && \
	CI=true go test -C workers -vet=off -race -count=1 -timeout=30m ./internal/test/scripts

# Kills an estate's applies, holds generated estates to their law, and generated programs against terraform and tofu.
# It takes about an hour and a half on two cores.
SEEDS := 3000
ESTATES := 200
campaign: race
	@tools="$$(scripts/toolbox.sh)" && eval "$$tools" && \
	CI=true $(TEST) ./internal/test/crashtest -run 'EstateCampaign|MoreRoots' -timeout=0 -v -estate-kills=100 -many-roots && \
	CI=true $(TEST) ./internal/test/crashtest -run MoveCampaign -timeout=0 -v -move-kills=100 && \
	CI=true $(TEST) ./internal/test/generated/ordering -timeout=0 -seeds=8 -estates=$(ESTATES) && \
	CI=true $(TEST) ./internal/test/generated -run 'TestSeeds|TestCausesLaw' -timeout=0 -v -seeds=$(SEEDS) | grep -v -e '^=== ' -e '--- PASS: .*/'

# Runs the examples that wait too long for make test.
examples:
	@tools="$$(scripts/toolbox.sh)" && eval "$$tools" && CI=true $(TEST) ./internal/cli -run TestSlowExamples -timeout=30m -slow-examples

# The linter's cache names files by their full paths, so it must not be shared between checkouts.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/lint
lint:
	@tools="$$(scripts/toolbox.sh)" && eval "$$tools" && set -x && \
	go vet ./... && golangci-lint run ./... && \
	go vet -C providers/awstags ./... && $(MAKE) -C providers/awstags lint && $(MAKE) -C workers lint

bench: build
	@tools="$$(scripts/toolbox.sh)" && eval "$$tools" && go run ./internal/test/bench -chart docs/scale.svg $(CASES)

dist:
	scripts/dist.sh $(PLATFORMS)

# These two test the archives that make dist has left: this machine's, and with Wine the one for Windows.
ARCHIVE = $(TEST) -count=1 -v ./internal/test/packaged -run TestArchive -archive
dist-test:
	$(ARCHIVE) "$(CURDIR)"/dist/loam_*_$$(go env GOOS)_$$(go env GOARCH).tar.gz

# It also runs the tests of what differs on Windows, apart from those that need links, which Wine cannot make.
wine-test:
	scripts/wine.sh $(ARCHIVE) "$(CURDIR)"/dist/loam_*_windows_amd64.zip
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 scripts/wine.sh $(TEST) -count=1 -trimpath -exec=wine -tags=wine -ldflags=-checklinkname=0 \
		./internal/host ./internal/install/atomicfs ./internal/state/backend/local -run 'Contract|Rewrite|Waiting|Windows'

# Installs the awstags provider for the present user.
install:
	$(MAKE) -C providers/awstags install
