package telemetry_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

func TestMetricsFollowASession(t *testing.T) {
	before := scrape(t)
	r := startReview(t)
	r.apply("Session", "orphan", `{rig: missing, input: Go.}`)
	awaitSamples(t, map[string]float64{
		"rigger_sessions phase=AwaitingApproval":     1,
		"rigger_sessions phase=Pending":              1,
		"rigger_sessions_pending reason=RigNotFound": 1,
	})
	usage := r.finish().Status.Usage
	awaitSamples(t, map[string]float64{"rigger_sessions phase=AwaitingApproval": 0, "rigger_sessions phase=Succeeded": 1})

	after := scrape(t)
	growth := func(sample string) float64 { return after[sample] - before[sample] }
	for sample, want := range map[string]int64{
		"rigger_sessions_finished_total reason=Completed":        1,
		"rigger_spawns_total":                                    1,
		"rigger_refusals_total kind=DelegateUnauthorizedAgent":   1,
		"rigger_tokens_total type=input":                         usage.InputTokens,
		"rigger_tokens_total type=output":                        usage.OutputTokens,
		"rigger_model_call_duration_seconds_count outcome=ok":    4,
		"rigger_model_call_duration_seconds_count outcome=error": 1,
		"rigger_tool_call_duration_seconds_count outcome=ok":     1,
	} {
		assert.Contains(t, before, sample, "a rate needs the series before its first count")
		assert.Equal(t, want, int64(growth(sample)), sample)
	}
	assert.Positive(t, growth("rigger_model_call_duration_seconds_sum outcome=ok"))
	assert.Positive(t, growth("rigger_journal_write_duration_seconds_sum outcome=ok"))

	t.Run("and are those that the dashboard, the alerts and the docs name", func(t *testing.T) {
		exported := map[string]bool{}
		for sample := range after {
			name, _, _ := strings.Cut(sample, " ")
			exported[name] = true
		}
		for _, file := range []string{"config/monitoring/dashboard.json", "config/monitoring/alerts.yaml", "docs/observability.md"} {
			text, err := os.ReadFile("../../" + file)
			require.NoError(t, err)
			names := regexp.MustCompile(`\brigger_\w+`).FindAllString(string(text), -1)
			require.NotEmpty(t, names)
			for _, name := range names {
				family := strings.HasSuffix(file, ".md") && exported[name+"_count"]
				assert.True(t, exported[name] || family, "%s names %s", file, name)
			}
		}
	})
}

func TestAlertsNameReasonsThatExist(t *testing.T) {
	alerts, err := os.ReadFile("../../config/monitoring/alerts.yaml")
	require.NoError(t, err)
	var named []string
	for _, match := range regexp.MustCompile(`reason=~?"(.*?)"`).FindAllStringSubmatch(string(alerts), -1) {
		named = append(named, strings.Split(match[1], "|")...)
	}
	assert.ElementsMatch(t, []string{v1alpha1.ReasonJournalLost, v1alpha1.ReasonJournalUnreadable, v1alpha1.ReasonStoreUnavailable, v1alpha1.ReasonQueued}, named)
}

// scrape returns each sample under "name label=value". Buckets are listed, as zero.
func scrape(t require.TestingT) map[string]float64 {
	families, err := metrics.Registry.Gather()
	require.NoError(t, err)
	samples := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			pairs := []string{""}
			for _, label := range metric.GetLabel() {
				pairs = append(pairs, label.GetName()+"="+label.GetValue())
			}
			labels := strings.Join(pairs, " ")
			if histogram := metric.GetHistogram(); histogram != nil {
				samples[family.GetName()+"_count"+labels] = float64(histogram.GetSampleCount())
				samples[family.GetName()+"_sum"+labels] = histogram.GetSampleSum()
				samples[family.GetName()+"_bucket"+labels] = 0
			} else {
				samples[family.GetName()+labels] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			}
		}
	}
	return samples
}

// awaitSamples waits for the operator's cache.
func awaitSamples(t *testing.T, want map[string]float64) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Subset(t, scrape(t), want) }, time.Minute, 20*time.Millisecond)
}
