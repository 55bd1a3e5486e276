package sessions_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestAConversationTakesEachMessageOnce(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	m.start("s", "interactive: true")
	assert.Equal(t, "Re: Go.", m.await("s", v1alpha1.PhaseIdle).Status.Output)

	m.patch("s", "messages: [{id: m1, text: One.}, {id: m2, text: Two.}]")
	assert.Equal(t, "Re: Two.", m.await("s", v1alpha1.PhaseIdle).Status.Output)

	// GitOps reverts the patch, and someone puts part of it back.
	m.patch("s", "messages: null")
	m.await("s", v1alpha1.PhaseIdle)
	m.patch("s", "interactive: false, messages: [{id: m1, text: One.}]")
	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Equal(t, []string{"m1", "m2"}, status.AcceptedMessages)
	assert.Equal(t, "Re: Two.", status.Output)
	assert.Equal(t, 3, m.Model.Calls())
}

func TestStatusListsTheMessagesThatAreRecentOrStillInTheSpec(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	var ids, messages []string
	for i := range 260 {
		ids, messages = append(ids, fmt.Sprint("m", i)), append(messages, fmt.Sprintf("{id: m%d, text: More.}", i))
	}
	m.start("s", "interactive: true, messages: ["+strings.Join(messages, ",")+"]")
	assert.Equal(t, ids, m.await("s", v1alpha1.PhaseIdle).Status.AcceptedMessages)

	m.patch("s", "messages: ["+messages[1]+"]")
	status := m.await("s", v1alpha1.PhaseIdle).Status
	assert.Equal(t, append([]string{"m1"}, ids[4:]...), status.AcceptedMessages)
	assert.True(t, status.AcceptedMessagesTruncated)
}

func TestAMessageCanGoToAnotherPrimer(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	m.apply("Rig", "team", "{loops: [lead, worker], primers: [lead, worker], activePrimer: lead, model: {name: m}}")
	m.start("s", "interactive: true")
	m.await("s", v1alpha1.PhaseIdle)

	m.patch("s", "messages: [{id: m1, text: You., primer: worker}]")
	status := m.await("s", v1alpha1.PhaseIdle).Status
	assert.Equal(t, "Worked.", status.Output)
	assert.Zero(t, status.Quota.Used)
}

func TestAFailedTurnLeavesAConversationIdle(t *testing.T) {
	t.Parallel()
	m := newTeam(t, func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		if req.Input() == "Go." {
			return scripted.Fail(inference.Rejected, "not today")
		}
		return echo(ctx, req)
	}, worked)
	m.start("s", "interactive: true")
	condition := ready(m.await("s", v1alpha1.PhaseIdle))
	assert.Equal(t, v1alpha1.ReasonModelError, condition.Reason)
	assert.Contains(t, condition.Message, "not today")

	m.patch("s", "messages: [{id: m1, text: Please.}]")
	assert.Equal(t, v1alpha1.ReasonIdle, ready(m.await("s", v1alpha1.PhaseIdle)).Reason)
}

// busyTeam returns once Session "s" has three workers in a model call.
func busyTeam(t *testing.T, fields string) (*team, *scripted.Gate) {
	t.Helper()
	gate := scripted.NewGate()
	m := newTeam(t, fanOut(3), gate.Then(worked))
	m.start("s", fields)
	gate.AwaitArrived(t, 3)
	return m, gate
}

func TestAMessageCanInterrupt(t *testing.T) {
	t.Parallel()
	m, gate := busyTeam(t, "")
	m.patch("s", "messages: [{id: m1, text: Stop., interrupt: true}]")
	gate.AwaitAborted(t, 3)

	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Equal(t, "interrupted", status.Children[0].Outcome)
	assert.Empty(t, status.Tombstones)
}

func TestCancelAbortsEveryCall(t *testing.T) {
	t.Parallel()
	m, gate := busyTeam(t, "")
	m.patch("s", "cancel: true")
	gate.AwaitAborted(t, 3)

	status := m.await("s", v1alpha1.PhaseCancelled).Status
	require.Len(t, status.Tombstones, 3)
	assert.Equal(t, "SessionEnded", status.Tombstones[0].Reason)
	assert.Equal(t, 4, m.Model.Calls())
}

func TestDeleteAbortsEveryCallAndRemovesTheJournal(t *testing.T) {
	t.Parallel()
	m, gate := busyTeam(t, "")
	s := m.await("s", v1alpha1.PhaseRunning)
	assert.Empty(t, s.Finalizers)

	require.NoError(t, m.Client.Delete(t.Context(), s))
	gate.AwaitAborted(t, 3)
	awaitNoJournal(t, s)

	// The name is free, and its next Session starts afresh.
	gate.Open()
	m.start("s", "")
	assert.EqualValues(t, 3, m.await("s", v1alpha1.PhaseSucceeded).Status.Quota.Used)
}

func TestSuspendLetsCallsFinishAndStartsNoMore(t *testing.T) {
	t.Parallel()
	m, gate := busyTeam(t, "")
	m.patch("s", "suspend: true")
	m.await("s", v1alpha1.PhaseSuspended)
	gate.Open()
	m.AwaitSession("s", func(s *v1alpha1.Session) bool {
		children := s.Status.Children
		return children[0].Outcome+children[1].Outcome+children[2].Outcome == "completedcompletedcompleted"
	})
	assert.Equal(t, 4, m.Model.Calls())

	m.patch("s", "suspend: false")
	m.await("s", v1alpha1.PhaseSucceeded)
	assert.Equal(t, 5, m.Model.Calls())
}

func TestAnOperatorCanCloseAChild(t *testing.T) {
	t.Parallel()
	m, gate := busyTeam(t, "")
	child := m.AwaitSession("s", func(s *v1alpha1.Session) bool { return len(s.Status.Children) == 3 }).Status.Children[1]
	m.patch("s", "closeAgents: [019b7e2c-0000-7000-8000-000000000000, "+child.ID+"]")
	gate.AwaitAborted(t, 1)
	assert.Contains(t, m.awaitEvent(v1alpha1.ReasonNotApplied), "019b7e2c-0000-7000-8000-000000000000")
	gate.Open()

	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	require.Len(t, status.Tombstones, 1)
	assert.Equal(t, child.ID, status.Tombstones[0].ID)
	assert.Equal(t, "ClosedByOperator", status.Tombstones[0].Reason)
}

func TestTheDeadlineFailsAWorkingSession(t *testing.T) {
	t.Parallel()
	m, gate := busyTeam(t, "")
	m.patch("s", "activeDeadlineSeconds: 1")
	gate.AwaitAborted(t, 3)
	assert.Equal(t, v1alpha1.ReasonDeadlineExceeded, ready(m.await("s", v1alpha1.PhaseFailed)).Reason)
}

func TestTheDeadlineWakesAnUnloadedSession(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	m.start("s", "interactive: true, activeDeadlineSeconds: 2")
	assert.Equal(t, v1alpha1.ReasonDeadlineExceeded, ready(m.await("s", v1alpha1.PhaseFailed)).Reason)
}

func TestTheTimeToLiveCountsFromTheFinish(t *testing.T) {
	t.Parallel()
	m, gate := busyTeam(t, "ttlSecondsAfterFinished: 1")
	s := m.await("s", v1alpha1.PhaseRunning) // Written a second after the start.
	gate.Open()

	require.Eventually(t, func() bool {
		return apierrors.IsNotFound(m.Client.Get(t.Context(), client.ObjectKeyFromObject(s), &v1alpha1.Session{}))
	}, patience, tick)
	awaitNoJournal(t, s)
	assert.Equal(t, 5, m.Model.Calls())
}

func TestADrainThatMeetsSessionsStartingAndEndingRepeatsNoCall(t *testing.T) {
	const count = 30
	gate := scripted.NewGate()
	gate.Open()
	m := newTeam(t, fanOut(2), gate.Then(worked))
	for i := range count {
		m.start(fmt.Sprint("s", i), "suspend: true")
	}
	cluster.StopOperator(t)
	for i := range count {
		m.patch(fmt.Sprint("s", i), "suspend: false")
	}
	for i := range 3 {
		cluster.RestartOperator(t)
		gate.AwaitArrived(t, (i+1)*count/3)
	}
	for i := range count {
		m.await(fmt.Sprint("s", i), v1alpha1.PhaseSucceeded)
	}
	assert.Equal(t, 4*count, m.Model.Calls())
}
