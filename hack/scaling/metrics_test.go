//go:build postgres

package scaling

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

// total adds up a metric over the managers.
func (f *fleet) total(t testing.TB, name string) (total float64) {
	for _, manager := range f.Managers() {
		total += sum(t, fetch(t, manager.MetricsURL()), name, nil)
	}
	return total
}

func fetch(t testing.TB, url string) string {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return string(body)
}

// sum adds up those series of a counter or gauge that have the labels.
func sum(t testing.TB, metrics, name string, labels map[string]string) (total float64) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(metrics))
	require.NoError(t, err)
	for _, series := range families[name].GetMetric() {
		matches := 0
		for _, label := range series.GetLabel() {
			if want, asked := labels[label.GetName()]; asked && want == label.GetValue() {
				matches++
			}
		}
		if matches == len(labels) {
			total += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	return total
}
