package connect

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var apiKey = SecretKey{Name: "model", Key: "apiKey"}

func holding(value string) map[string]map[string][]byte {
	return map[string]map[string][]byte{"dev/model": {"apiKey": []byte(value)}}
}

func requireValue(t *testing.T, secrets Secrets, want string) {
	t.Helper()
	value, err := secrets.Value(t.Context(), "dev", apiKey)
	require.NoError(t, err)
	require.Equal(t, want, string(value))
}

func TestSecretFollowsRotationAndOutlastsFaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &cluster{fault: errors.New("etcd is down")}
		secrets := NewClusterSecrets(api)
		_, err := secrets.Value(t.Context(), "dev", apiKey)
		require.ErrorIs(t, err, api.fault)

		api.fault, api.secrets = nil, holding("old")
		requireValue(t, secrets, "old")
		api.secrets = holding("new")
		requireValue(t, secrets, "old")
		time.Sleep(secretAge)
		requireValue(t, secrets, "new")

		api.fault = errors.New("etcd is down")
		time.Sleep(time.Hour)
		requireValue(t, secrets, "new")

		api.fault, api.secrets = nil, nil
		time.Sleep(secretAge)
		_, err = secrets.Value(t.Context(), "dev", apiKey)
		assert.ErrorContains(t, err, "does not exist")
	})
}

func TestMissingSecretIsSoonFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &cluster{}
		secrets := NewClusterSecrets(api)
		_, err := secrets.Value(t.Context(), "dev", apiKey)
		assert.EqualError(t, err, `Secret "model" does not exist in namespace "dev"; create it with the key "apiKey"`)

		api.secrets = map[string]map[string][]byte{"dev/model": {"other": nil}}
		time.Sleep(absenceAge)
		_, err = secrets.Value(t.Context(), "dev", apiKey)
		assert.Equal(t, &MissingSecretError{Namespace: "dev", SecretKey: apiKey, KeyOnly: true}, err)

		api.secrets = holding("key")
		time.Sleep(absenceAge)
		requireValue(t, secrets, "key")

		_, err = secrets.Value(t.Context(), "prod", apiKey)
		assert.ErrorContains(t, err, `does not exist in namespace "prod"`)
	})
}

func TestCallersShareOneRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &cluster{secrets: holding("key"), gate: make(chan struct{})}
		secrets := NewClusterSecrets(api)
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := secrets.Value(impatient, "dev", apiKey)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				_, err := secrets.Value(t.Context(), "dev", apiKey)
				assert.NoError(t, err)
			})
		}
		synctest.Wait()
		close(api.gate)
		callers.Wait()
		assert.EqualValues(t, 1, api.reads.Load())
	})
}
