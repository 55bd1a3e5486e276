package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// turnstile is a model that answers a call only when the test lets one through,
// and knows each call by its place in its Session.
type turnstile struct {
	tickets chan struct{}

	mu sync.Mutex
	// asked counts how often each call has arrived.
	asked map[string]int
}

func (m *turnstile) play(ctx context.Context, req scripted.Request) (inference.Reply, error) {
	task := req.Messages[0].Text
	m.mu.Lock()
	m.asked[fmt.Sprint(task, " step ", req.Step())]++
	m.mu.Unlock()
	select {
	case <-m.tickets:
	case <-ctx.Done():
		return inference.Reply{}, ctx.Err()
	}
	switch {
	case !req.Offers("StartAgent"):
		return scripted.Say(task)
	case req.Step() == 0:
		return scripted.Do(scripted.Start("worker", task+"/a"), scripted.Start("worker", task+"/b"))
	default:
		return scripted.Say(strings.Join(req.Responses(), " "))
	}
}

func TestSessionsSurviveKillAfterKill(t *testing.T) {
	const (
		sessions, kills = 50, 8
		// A lead and two workers call twice each, and four grandchildren once.
		children, callsEach = 6, 10
	)
	model := &turnstile{tickets: make(chan struct{}), asked: map[string]int{}}
	n := newTenant(t, cluster.ControlPlane, model.play)
	n.create(n.loop("worker", "worker"), n.loop("lead", "worker"), n.rig("lead", "worker"))
	for i := range sessions {
		n.create(n.object("Session", fmt.Sprint("s", i), fmt.Sprint("rig: team, input: s", i)))
	}

	// Each kill falls amid a burst of replies, some recorded and some not.
	random := rand.New(rand.NewPCG(1, 2))
	manager := cluster.Managers()[0]
	for range kills {
		for range 20 + random.IntN(40) {
			select {
			case model.tickets <- struct{}{}:
			case <-manager.Exited():
				require.FailNow(t, "the manager died by itself")
			}
		}
		require.NoError(t, manager.Kill())
		restart(t, manager)
	}
	close(model.tickets)

	lost := 0
	for i := range sessions {
		name := fmt.Sprint("s", i)
		s := n.await(name, v1alpha1.PhaseSucceeded)
		assert.Equal(t, fmt.Sprintf("%[1]s/a/a %[1]s/a/b %[1]s/b/a %[1]s/b/b", name), s.Status.Output)
		assert.Len(t, s.Status.Children, children)
		assert.EqualValues(t, children, s.Status.Quota.Used)

		// The journal tells which calls were in flight at a kill.
		kinds := countRecords(t, s)
		assert.Equal(t, callsEach, kinds["ModelReplied"], "a recorded reply was asked for again")
		assert.Equal(t, callsEach+kinds["AttemptLost"], kinds["ModelCalled"])
		assert.LessOrEqual(t, model.callsOf(name), kinds["ModelCalled"], "a call was sent that was not counted")
		lost += kinds["AttemptLost"]
	}
	assert.Len(t, model.asked, sessions*callsEach)
	assert.Greater(t, lost, kills, "the kills interrupted nothing")
}

func (m *turnstile) callsOf(session string) (calls int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for call, times := range m.asked {
		if strings.HasPrefix(call, session+" ") || strings.HasPrefix(call, session+"/") {
			calls += times
		}
	}
	return calls
}

// countRecords counts a Session's journal by kind, through the transcript API.
func countRecords(t *testing.T, s *v1alpha1.Session) map[string]int {
	t.Helper()
	transcripts, err := transcript.NewClient(cluster.Config)
	require.NoError(t, err)
	kinds := map[string]int{}
	for record, err := range transcripts.Records(t.Context(), client.ObjectKeyFromObject(s), transcript.Query{}) {
		require.NoError(t, err)
		kinds[record.Kind()]++
	}
	return kinds
}
