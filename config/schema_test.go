package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Flux with force deletes an object that a schema refuses, so every other rule
// belongs in a webhook.
func TestSchemasCarryOnlyTypesEnumsAndSizeCaps(t *testing.T) {
	files, err := filepath.Glob("crd/bases/*.yaml")
	require.NoError(t, err)
	require.Len(t, files, 3)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Less(t, len(data), 128<<10, "client-side apply keeps a copy of %s in 256 KiB of annotations", file)

		var crd struct {
			Spec struct{ Versions []map[string]any }
		}
		require.NoError(t, yaml.Unmarshal(data, &crd))
		spec, found, err := unstructured.NestedMap(crd.Spec.Versions[0], "schema", "openAPIV3Schema", "properties", "spec")
		require.NoError(t, err)
		require.True(t, found)
		checkSchema(t, file+": spec", spec)
	}
}

func checkSchema(t *testing.T, path string, schema map[string]any) {
	t.Helper()
	allowed := []string{"description", "type", "format", "enum", "maxLength", "maxItems", "items", "properties", "x-kubernetes-preserve-unknown-fields"}
	for keyword := range schema {
		assert.Contains(t, allowed, keyword, path)
	}
	switch schema["type"] {
	case "string":
		assert.True(t, schema["maxLength"] != nil || schema["enum"] != nil, "%s has no size cap", path)
	case "array":
		assert.Contains(t, schema, "maxItems", path)
		checkSchema(t, path+"[]", schema["items"].(map[string]any))
	}
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		assert.Contains(t, property, "description", path+"."+name)
		checkSchema(t, path+"."+name, property.(map[string]any))
	}
}
