SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

include hack/tools/tools.mk

IMG ?= rigger:dev
PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
RELEASE_BUILD ?= CGO_ENABLED=0 go build -trimpath -ldflags=-s
DEV_DIR ?= .dev
REPLICAS ?= 1
SEEDS ?= 100000

# lint runs every vet check, so the tests need not analyse each dependency again.
# Most tests wait on a cluster, so more run at once than there are cores.
# Go's test cache cannot see that bin/manager or a manifest has changed.
GO_TEST := go test -race -vet=off -count=1 -parallel=8
GENERATED := api config docs
tagged = $(sort $(dir $(shell grep -rlE '^//go:build.* $(1)' --include='*_test.go' ./api ./cmd ./controllers ./hack ./runtime)))

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ {print "\n" substr($$0, 5)} /^[a-z-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' Makefile

##@ Run

.PHONY: demo
demo: build ## Run a delegating Session on a local control plane. Takes MODEL, MODEL_URL and MODEL_KEY.
	go build -o bin/demo ./hack/demo
	@exec bin/demo

.PHONY: dev
dev: build ## Run a local control plane and the manager. Takes DEV_DIR, REPLICAS, STORE and MANAGER_ARGS.
	go build -o bin/dev ./hack/dev
	@exec bin/dev --dir '$(DEV_DIR)' --replicas '$(REPLICAS)' --store "$${STORE:-}" -- $(MANAGER_ARGS)

##@ Build

.PHONY: build
build: $(CONTROL_PLANE) ## Build bin/manager, bin/kubectl-rig and bin/kubectl.
	go build -o bin/ ./cmd/...
	@ln -sf '$(KUBEBUILDER_ASSETS)/kubectl' bin/kubectl

.PHONY: generate
generate: ## Generate deep copies, CRDs, RBAC, webhooks, the chart's copies of them and the API reference.
	go tool controller-gen object crd paths=./api/... output:crd:artifacts:config=config/crd/bases
	go tool controller-gen rbac:roleName=manager-role webhook paths=./controllers/... paths=./cmd/manager
	rm -rf config/chart/generated
	mkdir -p config/chart/generated/crds
	cp config/crd/bases/*.yaml config/chart/generated/crds
	cp config/rbac/role.yaml config/rbac/user_roles.yaml config/chart/generated
	cp config/monitoring/alerts.yaml config/monitoring/dashboard.json config/monitoring/service_monitor.yaml config/chart/generated
	cp config/webhook/manifests.yaml config/chart/generated/webhooks.yaml
	go run ./hack/apidoc > docs/api.md

.PHONY: dist
dist: $(CONTROL_PLANE) $(HELM) ## Build install.yaml, the chart and the binaries in dist/. Takes IMG and PLATFORMS.
	rm -rf dist
	mkdir dist
	'$(KUBEBUILDER_ASSETS)/kubectl' kustomize config/default | sed 's|image: rigger:dev|image: $(IMG)|' > dist/install.yaml
	cp -R config/chart dist/chart
	sed 's|image: rigger:dev|image: $(IMG)|' config/chart/values.yaml > dist/chart/values.yaml
	'$(HELM)' package dist/chart --destination dist
	rm -rf dist/chart
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(RELEASE_BUILD) -o dist/$${platform/\//-}/ ./cmd/...; \
	done

.PHONY: docker-build
docker-build: ## Build the image. Takes IMG.
	docker build --tag '$(IMG)' .

##@ Check

.PHONY: test
test: build $(HELM) ## Run the tests, envtest included, with the race detector.
	$(GO_TEST) ./...

.PHONY: test-postgres
test-postgres: build ## Run the tests that start a PostgreSQL server, which must be installed.
	$(GO_TEST) -tags postgres $(call tagged,postgres)

.PHONY: test-mcp
test-mcp: $(MCP_SERVER) ## Run the tests against the MCP reference server. Needs Node.js.
	MCP_REFERENCE_SERVER='$(CURDIR)/hack/tools/mcp/node_modules/@modelcontextprotocol/server-everything/dist/index.js' \
		$(GO_TEST) -tags mcpreference $(call tagged,mcpreference)

.PHONY: simulate
simulate: ## Run the runtime's seeded crash simulation. Takes SEEDS.
	go test ./runtime/internal/core -run TestSimulation -timeout 30m -args -seeds=$(SEEDS)

.PHONY: bench
bench: build ## Run the benchmarks. Takes BENCH_ARGS.
	go run ./hack/bench $(BENCH_ARGS)

.PHONY: lint
lint: $(GOLANGCI_LINT) ## Run golangci-lint, which includes vet and the formatters.
	'$(GOLANGCI_LINT)' run

.PHONY: vet
vet: ## Run go vet alone.
	go vet -tags postgres,mcpreference ./...

.PHONY: verify
verify: ## Fail if go.mod is untidy or a generated file was stale.
	go mod tidy -diff
	@before=$$(mktemp -d); trap 'rm -rf "$$before"' EXIT; \
	cp -R $(GENERATED) "$$before"; \
	$(MAKE) --no-print-directory generate; \
	for dir in $(GENERATED); do \
		diff -ru "$$before/$$dir" $$dir || { echo 'Generated files were stale and are now up to date. Commit them.' >&2; exit 1; }; \
	done
