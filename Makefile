# An editor suite's scripts exit with this status when a tool that they need is missing.
MISSING := 77
EDITORS := neovim vscode
# For example: make test-go TESTFLAGS=-race
TESTFLAGS :=
PACKAGES := ./...
# How long make soak goes on.
KILLS := 1000
REWIND_SEEDS := 200
FUZZTIME := 20s
# For example: make bench BENCH="-only ours start text"
BENCH :=

.PHONY: bench build generate soak test test-go test-editors test-live lint lint-go vet dist test-binaries $(EDITORS:%=test-%)

build:
	go build -o bin/ ./cmd/agent-lsp

generate:
	go generate ./rpc

test: test-go test-editors

test-go:
	go test $(TESTFLAGS) $(PACKAGES)

soak:
	AGENT_LSP_KILLS=$(KILLS) go test -count=1 -timeout=0 $(TESTFLAGS) -run Kills ./internal/e2e/crash
	AGENT_LSP_REWIND_SEEDS=$(REWIND_SEEDS) go test -count=1 -timeout=0 $(TESTFLAGS) -run RandomHistories ./internal/e2e/rewind
	AGENT_LSP_TREE_FILES=100000 go test -count=1 -timeout=0 $(TESTFLAGS) -run AmongManyFiles ./internal/e2e/rewind
	scripts/fuzz $(FUZZTIME)

test-live:
	scripts/test-live

test-binaries:
	go build -tags failpoints -ldflags="-s -w" -o bin/test/ ./cmd/agent-lsp ./internal/harness/cmd/fakemodel

test-editors $(EDITORS:%=test-%): export AGENT_LSP_TEST_BINARY = $(CURDIR)/bin/test/agent-lsp
test-editors $(EDITORS:%=test-%): export AGENT_LSP_FAKEMODEL = $(CURDIR)/bin/test/fakemodel

test-editors: test-binaries
	@$(call each-editor,$(EDITORS),test)

$(EDITORS:%=test-%): test-%: test-binaries
	@$(call each-editor,$*,test)

bench:
	CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o bin/bench/ ./cmd/agent-lsp ./internal/bench
	bin/bench/bench $(BENCH)

lint: lint-go
	@$(call each-editor,$(EDITORS),lint)

lint-go:
	golangci-lint run

# Vet compiles every dependency for its types alone, so optimising them for other systems would be wasted.
vet:
	go vet ./...
	for os in $(filter-out $(shell go env GOOS),linux darwin windows); do GOOS=$$os go vet -gcflags=all="-N -l -dwarf=false" ./... || exit; done

dist:
	scripts/dist

# Runs script $(2) of each editor in $(1), and names those that were skipped. Under CI=true a skip fails.
each-editor = skipped=; \
	for editor in $(1); do \
		editors/$$editor/scripts/$(2); status=$$?; \
		if [ $$status = $(MISSING) ]; then skipped="$$skipped $$editor"; elif [ $$status != 0 ]; then exit $$status; fi; \
	done; \
	if [ -n "$$skipped" ]; then echo "SKIPPED $(2) for want of tools (see docs/contributing.md):$$skipped"; [ "$$CI" != true ]; fi
