package manifest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
)

func parse[T any](t *testing.T, text string) (spec T) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &spec))
	return spec
}

// bundle reads a Rig's spec, and a mapping from the names of Loops to their specs.
func bundle(t *testing.T, rig, loops string) manifest.Bundle {
	t.Helper()
	return manifest.Bundle{Rig: "r", Spec: parse[v1alpha1.RigSpec](t, rig), Loops: parse[map[string]v1alpha1.LoopSpec](t, loops)}
}

// everything is a Bundle that sets every field, after replacing pairs of texts.
func everything(t *testing.T, replacements ...string) manifest.Bundle {
	t.Helper()
	data, err := os.ReadFile("testdata/everything.yaml")
	require.NoError(t, err)
	for i := 0; i < len(replacements); i += 2 {
		require.Contains(t, string(data), replacements[i])
	}
	documents, err := source.Read("everything.yaml", strings.NewReader(strings.NewReplacer(replacements...).Replace(string(data))))
	require.NoError(t, err)
	require.NoError(t, source.Err(documents))

	var rig *v1alpha1.Rig
	loops := map[string]*v1alpha1.Loop{}
	for _, document := range documents {
		switch object := document.Typed.(type) {
		case *v1alpha1.Rig:
			rig = object
		case *v1alpha1.Loop:
			loops[object.Name] = object
		}
	}
	return manifest.NewBundle(rig, loops)
}

func mustBuild(t *testing.T, b manifest.Bundle, env manifest.Environment) *manifest.Build {
	t.Helper()
	build := b.Build(env)
	require.Empty(t, build.Problems)
	return build
}

// findings gives each problem as "class field kind".
func findings(problems manifest.Problems) (found []string) {
	for _, p := range problems {
		found = append(found, string(p.Class)+" "+p.Field+" "+p.Kind)
	}
	return found
}
