GOLANGCI_LINT_VERSION := v2.15.0
TOOLS := $(CURDIR)/.cache/tools
export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: build test vet lint

build:
	CGO_ENABLED=0 go build -trimpath -o rocevet ./cmd/rocevet

test:
	go test ./...

vet:
	go build ./...
	go vet -tags lab ./...

lint: $(TOOLS)/bin/golangci-lint
	golangci-lint run

$(TOOLS)/bin/golangci-lint:
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

include $(wildcard mk/*.mk)
