package sqlstore

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/journal"
)

// conformance is what a store must do on every database.
func conformance(t *testing.T, newAddress backend) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, *Store){
		"records come back from any place":       readsFromAnyPlace,
		"a journal is created once":              createsOnce,
		"a missing journal is not found":         reportsMissing,
		"bad input is refused whole":             refusesBadInput,
		"a claim fences earlier writers":         fencesOnClaim,
		"an append must follow the end":          fencesOnSequence,
		"re-creation fences the old writer":      fencesOnRecreation,
		"one of many racing writers wins":        admitsOneRacer,
		"a rekey moves and fences":               rekeys,
		"a failure spares its group":             isolatesFailures,
		"damage is corruption":                   detectsDamage,
		"a deletion under a reader is no damage": reportsDeletionMidRead,
		"a long journal is read in pages":        pagesByBytesAndRows,
		"a consumer holds no connection":         holdsNothingWhileYielding,
		"the catalog describes journals":         describesJournals,
		"a sweep sees every journal":             listsAcrossPages,
		"a store has one installation":           bindsOnce,
		"a closed store fails":                   failsWhenClosed,
	} {
		t.Run(name, func(t *testing.T) { test(t, mustOpen(t, newAddress(t))) })
	}
	for name, test := range map[string]func(*testing.T, backend){
		"everything survives reopening": survivesReopening,
		"a newer schema is refused":     refusesNewerSchema,
		"a copy is complete":            copiesEverything,
		"a copy resumes":                resumesCopy,
		"a copy is verified":            verifiesCopy,
		"a copy refuses other data":     refusesOtherData,
	} {
		t.Run(name, func(t *testing.T) { test(t, newAddress) })
	}
}

func bindsOnce(t *testing.T, s *Store) {
	require.Error(t, s.Bind(t.Context(), "", true))
	require.NoError(t, s.Bind(t.Context(), "one", false))
	require.NoError(t, s.Bind(t.Context(), "one", false))
	err := s.Bind(t.Context(), "two", false)
	require.ErrorIs(t, err, ErrOtherInstallation)
	require.ErrorContains(t, err, `"one"`)
	require.NoError(t, s.Bind(t.Context(), "two", true))
	require.ErrorIs(t, s.Bind(t.Context(), "one", false), ErrOtherInstallation)
}

func failsWhenClosed(t *testing.T, s *Store) {
	w := create(t, s, "a")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, w.Append(cancelled, 0, records("x")), context.Canceled)

	require.NoError(t, s.Close())
	require.ErrorIs(t, w.Append(t.Context(), 0, records("x")), errClosed)
	_, err := tryRead(t, s, "a", 0)
	require.Error(t, err)
	require.NotErrorIs(t, err, journal.ErrNotFound)
}

func survivesReopening(t *testing.T, newAddress backend) {
	address := newAddress(t)
	first := mustOpen(t, address)
	create(t, first, "a", "1")
	require.NoError(t, first.Bind(t.Context(), "one", false))
	require.NoError(t, first.Close())

	second := mustOpen(t, address+"\n")
	assert.Equal(t, first.ID(), second.ID())
	assert.NotEqual(t, first.ID(), mustOpen(t, newAddress(t)).ID())
	assert.Equal(t, []string{"1"}, read(t, second, "a", 0))
	require.ErrorIs(t, second.Bind(t.Context(), "two", false), ErrOtherInstallation)
}

const markNewerSchema = `INSERT INTO journal_migrations (version_id, is_applied) VALUES (9999, true)`

func refusesNewerSchema(t *testing.T, newAddress backend) {
	address := newAddress(t)
	s := mustOpen(t, address)
	tamper(t, s, markNewerSchema)
	require.NoError(t, s.Close())
	_, err := Open(t.Context(), address)
	require.ErrorIs(t, err, journal.ErrNewerFormat)
}
