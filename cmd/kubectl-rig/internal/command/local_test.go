package command_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestLocalKeysComeFromSecretsOrANamedVariable(t *testing.T) {
	const key = "sk-canary"
	url := serveModel(t, scripted.New(echo, scripted.WithKey(key)))
	manifests := writeFile(t, "team.yaml", strings.Replace(team(url, ""), "name: scripted,", "name: scripted, apiKeySecretRef: {name: model, key: apiKey},", 1))
	secret := func(body string) string {
		return writeFile(t, "secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: model}\n"+body)
	}
	dir := t.TempDir()
	run := func(code int, more ...string) result {
		t.Helper()
		got := rig(t, code, append([]string{"run", "team", "Go.", "--local", "--state-dir", dir, "-f", manifests}, more...)...)
		assert.NotContains(t, got.stderr, key)
		return got
	}

	assert.Contains(t, run(1).stderr, "--secret-env model/apiKey=VARIABLE")
	assert.Contains(t, run(1, "--secret-env", "model/apiKey="+key).stderr, "give its name without a $")
	assert.Contains(t, run(1, secret("data: {apiKey: "+key+"}")).stderr, "put base64 under data")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left, "a run that cannot start leaves no file")

	run(0, secret("stringData: {apiKey: "+key+"}"))
	run(0, secret("data: {apiKey: "+base64.StdEncoding.EncodeToString([]byte(key+"\n"))+"}"))
	t.Setenv("MY_KEY", key)
	run(0, secret("stringData: {apiKey: stale}"), "--secret-env", "model/apiKey=MY_KEY")
}

func TestLocalRunsShareAFolderButNotASession(t *testing.T) {
	t.Parallel()
	held := scripted.NewGate()
	s := onThisMachine(t, held.Then(echo))
	var runs []*process
	for i := range 4 {
		runs = append(runs, start(t, nil, s.args("run", "team", fmt.Sprint(i), "--name", fmt.Sprint("run-", i))...))
	}
	for _, p := range runs {
		p.stderr.await(t, "Running")
	}
	assert.Contains(t, s.rig(t, 1, "run", "team", "--name", "run-0").stderr, "another command has the local Session")
	held.Open()
	for i, p := range runs {
		assert.Equal(t, fmt.Sprint("Heard: ", i), p.wait(t, 0).stdout)
	}
}

func TestALocalApprovalWithNoTerminalWaitsOnDiskUnderThePinnedDefinitions(t *testing.T) {
	t.Parallel()
	s := onThisMachine(t, delegating(patching(scripted.Args{"manifest": "kind: Pod\nspec: {}"}), "ada"))
	got := start(t, strings.NewReader("y\n"), s.args("run", "team", "Go.", "--name", "fix")...).wait(t, 6)
	assert.Contains(t, got.stderr, "kubectl rig approve fix --local")

	assert.Contains(t, s.rig(t, 0, "approve", "fix").stdout, `  | {"manifest":"kind: Pod\nspec: {}"}
in which "manifest" reads:
  | kind: Pod
  | spec: {}
`)
	assert.Empty(t, s.tools.Calls(), "only run makes calls")

	edited, err := os.ReadFile(s.runFlags[1])
	require.NoError(t, err)
	s.runFlags[1] = writeFile(t, "edited.yaml", strings.ReplaceAll(string(edited), "You work.", "You rest."))
	assert.JSONEq(t, `{"manifest":"kind: Pod\nspec: {}"}`, s.rig(t, 0, "run", "team", "--name", "fix").stdout)
	assert.Len(t, s.tools.Calls(), 1)
}

func TestALocalRunRefusesWhatValidateDoes(t *testing.T) {
	t.Parallel()
	model := scripted.New(echo)
	manifests := team(serveModel(t, model), "")
	args := []string{"run", "team", "Go.", "--local", "--state-dir", t.TempDir(), "-f", "-"}
	got := start(t, strings.NewReader(strings.Replace(manifests, "Managed", "managed", 1)), args...).wait(t, 1)
	assert.Contains(t, got.stderr, "Loop/lead: spec.delegation.style")
	got = start(t, strings.NewReader(manifests), append(args, "--rig-revision", "abc")...).wait(t, 1)
	assert.Contains(t, got.stderr, "--rig-revision")
	assert.Zero(t, model.Calls())
}
