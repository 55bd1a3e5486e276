package extrabody_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/inference/extrabody"
)

func TestCheckNamesWhatIsWrong(t *testing.T) {
	for _, raw := range []string{"", "null", "{}", `{"metadata":{"model":"x"}}`} {
		assert.NoError(t, extrabody.Check([]byte(raw)), raw)
	}
	for _, raw := range []string{"[]", "1", "{", "{} {}"} {
		assert.ErrorContains(t, extrabody.Check([]byte(raw)), "JSON object", raw)
	}
	assert.ErrorContains(t, extrabody.Check([]byte(`{"seed":1,"model":"x","Tools":[]}`)), `["Tools" "model"]`)
}

func TestFieldsMergeAsAPatch(t *testing.T) {
	fields, err := extrabody.Parse([]byte(`{"merged":{"b":"new"},"removed":null,"replaced":"new","added":true}`))
	require.NoError(t, err)
	body := map[string]any{"merged": map[string]any{"a": "old"}, "removed": "old", "replaced": "old"}
	fields.MergeInto(body)
	assert.Equal(t, map[string]any{"merged": map[string]any{"a": "old", "b": "new"}, "replaced": "new", "added": true}, body)
}
