NFPM_VERSION := v2.48.0
VERSION ?= $(shell git describe --tags --always --dirty)
DIST ?= dist
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

LAB_PACKAGES += git rpm
LAB_DEPS += $(TOOLS)/bin/nfpm

.PHONY: dist
dist: $(TOOLS)/bin/nfpm
	scripts/dist $(DIST) $(VERSION) $(TARGETS)

$(TOOLS)/bin/nfpm:
	GOBIN=$(TOOLS)/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
