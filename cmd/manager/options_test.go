package main

import (
	"bytes"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, args ...string) (*options, error) {
	t.Helper()
	var opts options
	flags := pflag.NewFlagSet("manager", pflag.ContinueOnError)
	opts.addFlags(flags)
	require.NoError(t, flags.Parse(args))
	return &opts, opts.complete()
}

func TestStoreComesFromTheFlagOrElseTheEnvironment(t *testing.T) {
	t.Setenv("RIGGER_STORE", "postgres://db/rigger\n")
	opts, err := parse(t)
	require.NoError(t, err)
	assert.Equal(t, "postgres://db/rigger", opts.store)

	opts, err = parse(t, "--store=journal.db")
	require.NoError(t, err)
	assert.Equal(t, "journal.db", opts.store)
}

func TestHelpShowsNoPassword(t *testing.T) {
	t.Setenv("RIGGER_STORE", "postgres://rigger:canary@db/rigger")
	t.Setenv("RIGGER_PROXY", "http://rigger:canary@proxy")
	var help bytes.Buffer
	cmd := newCommand()
	cmd.SetOut(&help)
	cmd.SetArgs([]string{"--help"})
	require.NoError(t, cmd.Execute())
	assert.Contains(t, help.String(), "--store")
	assert.NotContains(t, help.String(), "canary")
}

func TestEveryBadFlagIsNamed(t *testing.T) {
	t.Setenv("RIGGER_STORE", "")
	_, err := parse(t, "--max-depth=0", "--max-quota=-1", "--drain-timeout=0s", "--webhook-port=70000", "--namespaces=a,,b", "--cert-secret=s")
	for _, flag := range []string{"--store", "--max-depth", "--max-quota", "--drain-timeout", "--webhook-port", "--namespaces", "--webhook-service"} {
		assert.ErrorContains(t, err, flag)
	}
}
