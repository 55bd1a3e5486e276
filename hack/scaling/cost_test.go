//go:build postgres

package scaling

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// BenchmarkSession reports what a Session costs three replicas, PostgreSQL and the
// API server. Give it a count of Sessions: -benchtime 600x.
func BenchmarkSession(b *testing.B) {
	f := startFleet(b)
	f.resize(b, 3)
	// Twelve a second are a million a day.
	b.Run("steady", func(b *testing.B) { f.measure(b, 1, time.Second/12, 2*time.Second) })
	b.Run("burst", func(b *testing.B) { f.measure(b, b.N, 0, 0) })
}

// measure creates Sessions in groups, an interval apart, whose calls take latency.
func (f *fleet) measure(b *testing.B, group int, interval, latency time.Duration) {
	sessions := f.newBatch(b)
	sessions.latency = latency
	sessions.advance(stages)
	before := f.meters(b)
	for start := time.Now(); sessions.size < b.N; {
		time.Sleep(time.Until(start.Add(time.Duration(sessions.size) * interval)))
		sessions.add(group)
	}
	// Polling the API server while they run would add to its cost.
	require.Eventually(b, func() bool {
		calls, _ := sessions.calls()
		return len(calls) == 8*b.N
	}, patience, tick)
	time.Sleep(latency)
	sessions.awaitReason(string(v1alpha1.PhaseSucceeded), b.N)

	for unit, total := range f.meters(b) {
		b.ReportMetric((total-before[unit])/float64(b.N), unit+"/op")
	}
	object, err := json.Marshal(sessions.list(b)[0])
	require.NoError(b, err)
	b.ReportMetric(float64(len(object)), "object-B")
	b.ReportMetric(0, "ns/op")
}

// meters reads totals that only grow.
func (f *fleet) meters(b *testing.B) map[string]float64 {
	conn, err := pgx.Connect(b.Context(), f.postgres.URL())
	require.NoError(b, err)
	defer conn.Close(b.Context())
	var commits, wal, tables, records float64
	require.NoError(b, conn.QueryRow(b.Context(), `
		SELECT txid_snapshot_xmax(txid_current_snapshot()), pg_current_wal_lsn() - '0/0',
			pg_total_relation_size('journals') + pg_total_relation_size('chunks'), (SELECT coalesce(sum(bytes), 0) FROM journals)`,
	).Scan(&commits, &wal, &tables, &records))

	server, err := f.Kubectl(b.Context(), "get", "--raw", "/metrics")
	require.NoError(b, err)
	requests := func(resource, verb string) float64 {
		return sum(b, server, "apiserver_request_total", map[string]string{"resource": resource, "verb": verb})
	}
	return map[string]float64{
		"commits": commits, "wal-B": wal, "table-B": tables, "journal-B": records,
		"api-writes":   requests("sessions", "POST") + requests("sessions", "PUT") + requests("events", "POST"),
		"api-reads":    requests("sessions", "GET") + requests("rigs", "GET") + requests("loops", "GET") + requests("loops", "LIST"),
		"apiserver-ms": 1000 * sum(b, server, "process_cpu_seconds_total", nil),
		"manager-ms":   1000 * f.total(b, "process_cpu_seconds_total"),
	}
}
