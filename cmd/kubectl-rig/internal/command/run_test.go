package command_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestRunPutsTheAnswerAloneOnStdoutAndTheRestCanBeReadBack(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		s := open(t, delegating(echo, "ada", "bob", "cy"))
		got := s.rig(t, 0, "run", "team", "Go.", "--name", "first", "--quota", "2")
		assert.Equal(t, "Heard: Be ada.+Heard: Be bob.", strings.TrimSuffix(got.stdout, "+"))
		assert.Regexp(t, `ada \(worker\) \w{8}: completed in`, got.stderr)
		assert.Contains(t, got.stderr, "refused 1× DelegateQuotaExceeded")
		assert.Contains(t, got.stderr, "Session first: Succeeded")

		tree := s.rig(t, 0, "tree", "first").stdout
		assert.Regexp(t, `(?m)^lead +completed .*\n├─ ada \(worker\) +completed +\d+s +\d+ +\w{8}\n└─ bob`, tree)
		assert.Contains(t, tree, "quota ██████████ 2/2")
		assert.NotContains(t, s.rig(t, 0, "tree", "first", "--agent", "bob").stdout, "ada")

		assert.Equal(t, got.stdout, s.rig(t, 0, "output", "first").stdout)
		assert.Equal(t, "Heard: Be bob.", s.rig(t, 0, "output", "first", "--agent", "bob").stdout)
		assert.Contains(t, s.rig(t, 1, "output", "first", "--agent", "eve").stderr, `no agent matches "eve"`)

		logs := s.rig(t, 0, "logs", "first", "--agent", "ada").stdout
		assert.Regexp(t, `ada \(worker\) \w{8} says\n  \| Heard: Be ada.\n`, logs)
		assert.NotContains(t, logs, "bob")
		sequence := int64(3)
		for line := range strings.Lines(s.rig(t, 0, "logs", "first", "-o", "json", "--after", "3").stdout) {
			var record event.Record
			require.NoError(t, json.Unmarshal([]byte(line), &record))
			sequence++
			require.Equal(t, sequence, record.Sequence)
		}
		assert.Greater(t, sequence, int64(10))
	})
}

func TestANameReattachesOnlyToTheSameWork(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		s := open(t, echo)
		first := start(t, strings.NewReader("\ufeffa diff\r\n"), s.args("run", "team", "--name", "pr-1")...).wait(t, 0)
		assert.Equal(t, "Heard: a diff\r\n", first.stdout)
		assert.Equal(t, first.stdout, s.rig(t, 0, "run", "team", "a diff\r\n", "--name", "pr-1").stdout)
		assert.Equal(t, first.stdout, s.rig(t, 0, "run", "team", "--name", "pr-1").stdout)
		assert.Contains(t, s.rig(t, 1, "run", "team", "another diff", "--name", "pr-1").stderr, "exists with another input")
		assert.Contains(t, s.rig(t, 1, "run", "other", "--name", "pr-1").stderr, `runs Rig "team"`)
		assert.Equal(t, 1, s.model.Calls())
	})
}

func TestALargeAnswerWithControlCodesIsExactOnAPipeAndTameElsewhere(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		answer := strings.Repeat("é\x1b[2J\u009b\u202e\r", 20_000)
		s := open(t, delegating(scripted.Says(answer[:1100]), "\x1b]0;title\a\nforged"))
		got := s.rig(t, 0, "run", "team", "Go.", "--name", "wild")
		assert.Equal(t, answer[:1100], got.stdout)
		for _, shown := range []string{got.stderr, s.rig(t, 0, "tree", "wild").stdout, s.rig(t, 0, "logs", "wild").stdout, s.rig(t, 0, "logs", "wild", "-o", "json").stdout} {
			assert.NotRegexp(t, "[\x1b\a\r\u009b\u202e]|\nforged", shown)
			assert.Contains(t, shown, `\u001b`)
		}

		s = open(t, scripted.Says(answer))
		assert.Equal(t, answer, s.rig(t, 0, "run", "team", "Go.").stdout)
	})
}

func TestTheExitCodeTellsTheOutcome(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		s := open(t, scripted.Says(`{"verdict":"reject","checks":{"passed":3,"ok":false}}`))
		s.rig(t, 0, "run", "team", "Go.", "--name", "v", "--expect", "verdict=reject", "--expect", "checks.passed=3", "--expect", "checks.ok=false")
		got := s.rig(t, 5, "run", "team", "--name", "v", "--expect", "verdict=approve")
		assert.Contains(t, got.stderr, `verdict is "reject", not "approve"`)
		assert.Contains(t, got.stdout, "reject")
		assert.Contains(t, s.rig(t, 5, "run", "team", "--name", "v", "--expect", "verdict.x=1").stderr, "has no field")
		assert.Contains(t, s.rig(t, 1, "run", "taem", "Go.").stderr, `"taem"`)
		assert.Contains(t, s.rig(t, 1, "run", "team", "Go.", "--quota", "301").stderr, "SessionLimitAboveRig")

		s = open(t, delegating(echo, "ada"))
		got = s.rig(t, 2, "run", "team", "Go.", "--name", "poor", "--model-calls", "2")
		assert.Empty(t, got.stdout)
		assert.Contains(t, got.stderr, "the Session failed: BudgetExceeded")
		assert.Contains(t, s.rig(t, 1, "output", "poor").stderr, "there is no answer")
		assert.Equal(t, "Heard: Be ada.", s.rig(t, 0, "output", "poor", "--agent", "ada").stdout)
	})
}

func TestAnInterruptedRunGoesOnByName(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		held := scripted.NewGate()
		s := open(t, delegating(held.Then(echo), "ada"))
		p := start(t, nil, s.args("run", "team", "Go.", "--name", "long")...)
		held.AwaitArrived(t, 1)
		p.stderr.await(t, "Running")
		p.interrupt()
		assert.Contains(t, p.wait(t, 130).stderr, "kubectl rig run team --name long")

		held.Open()
		s.runFlags = nil // The pinned definitions are enough.
		assert.Equal(t, "Heard: Be ada.", s.rig(t, 0, "run", "team", "--name", "long").stdout)
		assert.Contains(t, s.rig(t, 0, "tree", "long").stdout, " 1/300 ")
	})
}

func TestCancelOnExitEndsASessionThatOutlastsTheTimeout(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		s := open(t, scripted.NewGate().Then(echo))
		s.rig(t, 4, "run", "team", "Go.", "--name", "slow", "--timeout", "2s", "--cancel-on-exit")
		s.rig(t, 3, "run", "team", "--name", "slow")
	})
}

func TestAConversationAnswersEachLineOnceAndEndsWithTheInput(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		s := open(t, func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
			if req.Input() == "break" {
				return scripted.Fail(inference.Rejected, "no thanks")
			}
			return echo(ctx, req)
		})
		got := start(t, strings.NewReader("one\n\nbreak\nsame\nsame"), s.args("run", "team", "-i", "--name", "chat")...).wait(t, 0)
		assert.Equal(t, "Heard: one\nHeard: same\nHeard: same\n", got.stdout)
		assert.Contains(t, got.stderr, "No answer: ModelError")
		assert.Contains(t, s.rig(t, 0, "tree", "chat").stdout, "Succeeded")
	})
}

func TestAnApprovalIsAskedWithItsWholeArgumentsAndNeedsABareYes(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		body := strings.Repeat("x", 10_000) + "END"
		s := open(t, delegating(patching(scripted.Args{"body": body}), "ada"))
		denied := start(t, strings.NewReader("yes, but not today\nn too risky\n"), s.args("run", "team", "Go.", "-i")...).wait(t, 0)
		assert.Contains(t, denied.stderr, body)
		assert.Contains(t, denied.stdout, "Reason: too risky")
		assert.Empty(t, s.tools.Calls())

		assert.Contains(t, start(t, strings.NewReader("y\n"), s.args("run", "team", "Go.", "-i")...).wait(t, 0).stdout, body)
		assert.Len(t, s.tools.Calls(), 1)
	})
}

func TestBadCommandLinesSayWhatToDo(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"RIG is missing":                     {"run"},
		"put quotes around":                  {"run", "team", "two", "words"},
		"there is no input":                  {"run", "team"},
		"give the Rig first":                 {"run", "Review this."},
		"--filename works only with --local": {"run", "team", "Go.", "-f", "x.yaml"},
		"--ttl works only with a cluster":    {"run", "team", "Go.", "--local", "--ttl", "1h"},
		"give a positive time":               {"run", "team", "Go.", "--timeout", "-1s"},
		"--expect takes FIELD=VALUE":         {"run", "team", "Go.", "--expect", "verdict"},
		"cannot be a Session's name":         {"run", "team", "Go.", "--local", "--name", "../up"},
		"name them with -f":                  {"run", "team", "Go.", "--local", "--state-dir", t.TempDir()},
		"stdin is taken":                     {"run", "team", "-", "-i"},
		"longer than 512 KiB":                {"run", "team", strings.Repeat("x", 1<<20)},
		"no cluster is configured":           {"run", "team", "Go."},
		"--follow works only with a cluster": {"logs", "s", "-f", "--local"},
		"there is no local Session":          {"tree", "s", "--local", "--state-dir", t.TempDir()},
		"name the manifests with -f":         {"validate"},
		"use one of dot, mermaid, text":      {"graph", "team", "-o", "svg"},
		"proxy":                              {"run", "team", "Go.", "--local", "--state-dir", t.TempDir(), "--proxy", "no url"},
		"Did you mean this?":                 {"aprove"},
	} {
		got := rig(t, 1, args...)
		assert.Contains(t, got.stderr, want)
		assert.Empty(t, got.stdout)
	}
}
