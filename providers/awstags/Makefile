VERSION := 0.1.0
PLUGINS ?= $(HOME)/.terraform.d/plugins

PACKAGE = loam/awstags/$(VERSION)/$(shell go env GOOS)_$(shell go env GOARCH)
BINARY = terraform-provider-awstags_v$(VERSION)$(shell go env GOEXE)

.PHONY: install test lint

# A source without a host means one public host to Terraform, the other to OpenTofu, and either to Loam.
install:
	mkdir -p "$(PLUGINS)/registry.terraform.io/$(PACKAGE)" "$(PLUGINS)/registry.opentofu.org/$(PACKAGE)"
	go build -o "$(PLUGINS)/registry.terraform.io/$(PACKAGE)/$(BINARY)" .
	ln -f "$(PLUGINS)/registry.terraform.io/$(PACKAGE)/$(BINARY)" "$(PLUGINS)/registry.opentofu.org/$(PACKAGE)/"

# The acceptance tests build what they run, so Go's test cache cannot tell when they are stale.
test:
	go test -vet=off -count=1 -timeout=20m ./...

lint:
	golangci-lint run --config ../../.golangci.yml ./...
