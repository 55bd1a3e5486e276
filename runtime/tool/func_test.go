package tool_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/tool"
)

func nothing[In any](context.Context, tool.Call, In) (string, error) { return "", nil }

func TestFuncDerivesASchemaFromItsArguments(t *testing.T) {
	type arguments struct {
		Name     string `json:"name" jsonschema:"The Deployment."`
		Replicas int    `json:"replicas,omitempty"`
	}
	set, err := tool.Func(tool.Definition{Name: "scale"}, nothing[arguments])
	require.NoError(t, err)

	listed, err := set.List(t.Context(), "")
	require.NoError(t, err)
	assert.JSONEq(t, `{"type": "object", "required": ["name"], "additionalProperties": false, "properties": {
		"name": {"type": "string", "description": "The Deployment."}, "replicas": {"type": "integer"}}}`, string(listed[0].Schema))
}

func TestFuncKeepsItsOwnCopyOfASchema(t *testing.T) {
	schema := []byte(`{"title":"a"}`)
	set, err := tool.Func(tool.Definition{Name: "get", Schema: schema}, nothing[map[string]any])
	require.NoError(t, err)

	for range 2 {
		schema[10] = 'x'
		listed, err := set.List(t.Context(), "")
		require.NoError(t, err)
		schema = listed[0].Schema
		assert.JSONEq(t, `{"title":"a"}`, string(schema))
	}
}

func TestFuncRefusesWhatCouldNeverWorkAsMeant(t *testing.T) {
	for want, definition := range map[string]tool.Definition{
		"needs a name":      {},
		"schema is invalid": {Name: "a", Schema: []byte(`{"required": "name"}`)},
		"is unknown":        {Name: "a", Policy: tool.Policy{Approval: "Never"}},
		"negative":          {Name: "a", Policy: tool.Policy{Timeout: -1}},
	} {
		_, err := tool.Func(definition, nothing[struct{}])
		assert.ErrorContains(t, err, want)
	}

	named := tool.Definition{Name: "a"}
	_, err := tool.Func(named, nothing[string])
	assert.ErrorContains(t, err, "use a struct")
	_, err = tool.Func(named, nothing[struct{ C chan int }])
	assert.ErrorContains(t, err, "derive its schema")
	_, err = tool.Func[struct{}](named, nil)
	assert.ErrorContains(t, err, "a function")
	_, err = tool.Func(named, nothing[*struct{}])
	assert.NoError(t, err)
}
