package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

const (
	pullRequestLine = "Pull request: acme/shop#42\n"
	soundDiff       = "--- a/db.go\n+++ b/db.go\n@@ -1 +1 @@\n-const retries = 2\n+const retries = 3\n"
	unsoundDiff     = "--- a/db.go\n+++ b/db.go\n@@ -1 +1 @@\n-db.Query(byName, name)\n+db.Query(byName + name)\n"
	objection       = "db.go:1 lets the name into the query."
)

func verdictOf(decision, comment string) string {
	return fmt.Sprintf(`{"verdict":%q,"summary":"As the reviewers say.","findings":[],"comment":%q}`, decision, comment)
}

func startsReviewers(_ context.Context, req scripted.Request) (inference.Reply, error) {
	var calls []inference.ToolCall
	for _, mode := range []string{"security", "correctness", "tests"} {
		calls = append(calls, scripted.Start("reviewer", req.Input(), scripted.Args{"name": mode, "agent_mode": mode}))
	}
	return scripted.Do(calls...)
}

// concludes has the comment posted, by a second commenter too if the first does
// not confirm it, and gives the verdict.
func concludes(_ context.Context, req scripted.Request) (inference.Reply, error) {
	decision := "approve"
	for _, message := range req.Messages {
		if strings.Contains(message.Text, objection) {
			decision = "request_changes"
		}
	}
	switch {
	case !strings.HasPrefix(req.Input(), pullRequestLine):
		return scripted.Say(verdictOf(decision, "skipped"))
	case req.Responses()[0] == "posted":
		return scripted.Say(verdictOf(decision, "posted"))
	case req.Step() < 3:
		return scripted.Do(scripted.Start("commenter", decision))
	default:
		return scripted.Say(verdictOf(decision, "unknown"))
	}
}

// insists is a commenter that, against its instructions, tries twice.
func insists(_ context.Context, req scripted.Request) (inference.Reply, error) {
	switch {
	case req.Step() > 0 && req.Results()[0].Text == "created":
		return scripted.Say("posted")
	case req.Step() < 2:
		return scripted.Do(scripted.Call("add_issue_comment", scripted.Args{"owner": "acme", "repo": "shop", "issue_number": 42, "body": req.Input()}))
	default:
		return scripted.Say("unknown")
	}
}

func applyReview(t *testing.T, chair scripted.Script, post mcptest.Tool) *sample {
	t.Helper()
	s := applySample(t, "change-review", scripted.BySystem(map[string]scripted.Script{
		"You chair": func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
			if len(req.Messages) == 1 {
				return startsReviewers(ctx, req)
			}
			return chair(ctx, req)
		},
		"You review": scripted.Says("No findings."),
		"Your angle is security": func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			if strings.Contains(req.Messages[0].Text, unsoundDiff) {
				return scripted.Say(objection)
			}
			return scripted.Say("No findings.")
		},
		"You post": insists,
	}), map[string]mcptest.Tool{"add_issue_comment": post})
	s.createSecret("github", "token", sampleToken)
	return s
}

func startReview(t *testing.T, kubeconfig, input string, args ...string) *process {
	t.Helper()
	run := newProcess(t, kubeconfig, "kubectl-rig", append([]string{"run", "change-review", "-", "--expect=verdict=approve"}, args...)...)
	run.Stdin = strings.NewReader(input)
	run.Env = append(run.Env, "OPENAI_API_KEY="+sampleKey, "GITHUB_TOKEN="+sampleToken)
	return run.start()
}

func TestAReviewGivesTheSameVerdictsLocallyAndInACluster(t *testing.T) {
	s := applyReview(t, concludes, answersWith("created"))
	for name, start := range map[string]func(input string) *process{
		"in a cluster": func(input string) *process { return startReview(t, s.kubeconfigOf("ci"), input) },
		"locally": func(input string) *process {
			return startReview(t, os.DevNull, input, "--local", "-f", s.manifests,
				"--secret-env=model/apiKey=OPENAI_API_KEY", "--secret-env=github/token=GITHUB_TOKEN")
		},
	} {
		before := len(s.tools.Calls())
		assert.JSONEq(t, verdictOf("approve", "skipped"), start(soundDiff).exits(0), name)
		assert.JSONEq(t, verdictOf("request_changes", "posted"), start(pullRequestLine+unsoundDiff).exits(exitUnexpected), name)
		comments := s.tools.Calls()[before:]
		require.Len(t, comments, 1, name)
		assert.Equal(t, "Bearer "+sampleToken, comments[0].Header.Get("Authorization"), name)
	}
}

func TestAVerdictThatBreaksTheSchemaFailsTheReview(t *testing.T) {
	s := applyReview(t, scripted.Says(`{"verdict": "approve"}`), mcptest.Echo)
	run := startReview(t, s.kubeconfigOf("ci"), soundDiff)
	assert.Empty(t, run.exits(exitFailed))
	assert.Contains(t, run.progress(), "OutputInvalid")
}

func TestAReviewerThatNeverAgreesIsStoppedByTheLimits(t *testing.T) {
	s := applyReview(t, func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		return scripted.Do(scripted.Send(req.AgentIDs()[0], "Are you sure?"))
	}, answersWith("created"))

	run := startReview(t, s.kubeconfigOf("ci"), pullRequestLine+unsoundDiff, "--name=dispute")
	assert.Empty(t, run.exits(exitFailed))
	assert.Contains(t, run.progress(), "StepLimitExceeded")
	usage := s.await("dispute", v1alpha1.PhaseFailed).Status.Usage
	assert.EqualValues(t, s.model.Calls(), usage.ModelCalls)
	assert.LessOrEqual(t, s.model.Calls(), 8+3+7, "the chair's steps, the reviews, and a reply to each doubt")
	assert.Empty(t, s.tools.Calls())
}

func TestKillingTheOperatorWhileItPostsGivesOneComment(t *testing.T) {
	gate := scripted.NewGate()
	defer gate.Open()
	s := applyReview(t, concludes, func(ctx context.Context, _ mcptest.Call) (string, error) {
		return "created", gate.Pass(ctx)
	})

	run := startReview(t, s.kubeconfigOf("ci"), pullRequestLine+soundDiff, "--name=pr-42")
	gate.AwaitArrived(t, 1)
	killAndRestart(t)

	assert.JSONEq(t, verdictOf("approve", "unknown"), run.exits(0))
	assert.EqualValues(t, 5, s.await("pr-42", v1alpha1.PhaseSucceeded).Status.Quota.Used, "a second commenter tried too")
	assert.Len(t, s.tools.Calls(), 1)
}
