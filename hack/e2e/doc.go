// Package e2e tests Rigger as it is shipped: the rendered manifests, the chart and
// bin/manager, on a real API server. Run it with `make test`, which builds the
// manager and sets KUBEBUILDER_ASSETS and HELM.
package e2e
