package telemetry

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

var (
	sessionsDesc = prometheus.NewDesc("rigger_sessions", "Sessions that are this replica's, by phase.", []string{"phase"}, nil)
	pendingDesc  = prometheus.NewDesc("rigger_sessions_pending", "Those of them that are Pending, by the reason.", []string{"reason"}, nil)

	phases = []v1alpha1.Phase{
		v1alpha1.PhasePending, v1alpha1.PhaseRunning, v1alpha1.PhaseAwaitingApproval, v1alpha1.PhaseIdle,
		v1alpha1.PhaseSuspended, v1alpha1.PhaseSucceeded, v1alpha1.PhaseFailed, v1alpha1.PhaseCancelled,
	}
)

// processCensus is one collector, since a test may run several managers at once.
var processCensus = sync.OnceValue(func() *census {
	c := &census{}
	metrics.Registry.MustRegister(c)
	return c
})

// CountSessions has each scrape count the Sessions in a manager's cache. It counts
// only those that this replica owns, so that a sum over replicas is right.
func CountSessions(mgr manager.Manager, owns func(client.Object) bool) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		source := &censusSource{cache: mgr.GetCache(), owns: owns}
		processCensus().sources.Store(source, nil)
		defer processCensus().sources.Delete(source)
		<-ctx.Done()
		return nil
	}))
}

type census struct {
	sources sync.Map // Its keys are *censusSource.
}

type censusSource struct {
	cache client.Reader
	owns  func(client.Object) bool
}

type tally struct {
	phases  map[v1alpha1.Phase]int
	pending map[string]int
}

func (*census) Describe(descs chan<- *prometheus.Desc) {
	descs <- sessionsDesc
	descs <- pendingDesc
}

func (c *census) Collect(out chan<- prometheus.Metric) {
	t := tally{map[v1alpha1.Phase]int{}, map[string]int{}}
	for source := range c.sources.Range {
		if source.(*censusSource).count(t) != nil {
			return // No sample is better than a wrong one, or a failed scrape.
		}
	}
	for _, phase := range phases {
		out <- prometheus.MustNewConstMetric(sessionsDesc, prometheus.GaugeValue, float64(t.phases[phase]), string(phase))
	}
	for reason, n := range t.pending {
		out <- prometheus.MustNewConstMetric(pendingDesc, prometheus.GaugeValue, float64(n), reason)
	}
}

func (s *censusSource) count(t tally) error {
	// A cache that is still filling would hold up the scrape.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var list v1alpha1.SessionList
	if err := s.cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range list.Items {
		session := &list.Items[i]
		if !s.owns(session) {
			continue
		}
		phase := cmp.Or(session.Status.Phase, v1alpha1.PhasePending)
		t.phases[phase]++
		if ready := meta.FindStatusCondition(session.Status.Conditions, v1alpha1.ConditionReady); ready != nil && phase == v1alpha1.PhasePending {
			t.pending[ready.Reason]++
		}
	}
	return nil
}
