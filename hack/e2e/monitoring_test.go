package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/hack/devcluster"
)

func TestChartRendersTheMonitoringThatKustomizeDoes(t *testing.T) {
	want := byName(kustomize(t, devcluster.Path("config", "monitoring")))
	require.Len(t, want, 3)
	got := render(t, "--set", "monitoring.enabled=true")
	for name, object := range want {
		assert.Equal(t, object, got[name])
	}
	labelled := render(t, "--set", "monitoring.enabled=true,monitoring.labels.release=prometheus")
	assert.Equal(t, "prometheus", labelled["ServiceMonitor/rigger-manager"].GetLabels()["release"])
}

func TestChartTurnsTracingOn(t *testing.T) {
	objects := render(t, "--set", "tracing.endpoint=http://collector:4318,tracing.ratio=0.25")
	deployment, err := objects["Deployment/"+managerKey.Name].MarshalJSON()
	require.NoError(t, err)
	assert.Contains(t, string(deployment), `"--otlp-endpoint=http://collector:4318","--trace-ratio=0.25"`)
}
