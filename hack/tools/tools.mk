# The tools that the Makefile fetches into bin/tools. Each path holds its
# version, so a new pin is fetched by itself. controller-gen is pinned in go.mod,
# etcd in etcd/go.mod and the MCP reference server in mcp/package.json.
KUBERNETES_VERSION := 1.34.3
HELM_VERSION := 4.2.0
GOLANGCI_LINT_VERSION := 2.12.2

TOOLS := $(CURDIR)/bin/tools
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
export HELM ?= $(TOOLS)/helm-$(HELM_VERSION)/bin/helm
MCP_SERVER := hack/tools/mcp/node_modules/.package-lock.json

ifeq ($(KUBEBUILDER_ASSETS),)
override KUBEBUILDER_ASSETS := $(TOOLS)/kubernetes-$(KUBERNETES_VERSION)/bin
CONTROL_PLANE := $(KUBEBUILDER_ASSETS)/etcd
else
override KUBEBUILDER_ASSETS := $(abspath $(KUBEBUILDER_ASSETS))
endif
export KUBEBUILDER_ASSETS

ifneq ($(shell command -v micromamba),)

conda = rm -rf '$(dir $(@D))' && micromamba create --yes --quiet --prefix '$(abspath $(@D)/..)' --override-channels --channel conda-forge

# conda-forge's etcd is too old for streaming lists.
$(TOOLS)/kubernetes-%/bin/etcd: hack/tools/etcd/go.mod
	$(conda) kubernetes-server=$* kubernetes-client=$*
	go build -C hack/tools/etcd -o '$@' go.etcd.io/etcd/server/v3

$(TOOLS)/helm-%/bin/helm:
	$(conda) kubernetes-helm=$*

$(TOOLS)/golangci-lint-%/bin/golangci-lint:
	$(conda) golangci-lint=$*

else

SETUP_ENVTEST = sigs.k8s.io/controller-runtime/tools/setup-envtest@$(shell go list -m -f '{{.Version}}' sigs.k8s.io/controller-runtime)

# setup-envtest has only some patch releases, so take the latest of this minor.
$(TOOLS)/kubernetes-%/bin/etcd:
	mkdir -p '$(@D)'
	assets=$$(go run $(SETUP_ENVTEST) use $(basename $*).x --print path) && \
		cp -f "$$assets"/{kube-apiserver,kubectl,etcd} '$(@D)'

$(TOOLS)/helm-%/bin/helm:
	GOBIN='$(@D)' go install helm.sh/helm/v4/cmd/helm@v$*

$(TOOLS)/golangci-lint-%/bin/golangci-lint:
	GOBIN='$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*

endif

$(MCP_SERVER): hack/tools/mcp/package-lock.json
	npm ci --prefix hack/tools/mcp --ignore-scripts --no-audit --no-fund
