package a2a

import (
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

func artifact(id sdk.ArtifactID, text string) *sdk.Artifact {
	return &sdk.Artifact{ID: id, Parts: sdk.ContentParts{sdk.NewTextPart(text)}}
}

func TestArtifactsAreAppendedToOrReplaced(t *testing.T) {
	var out output
	out.add(artifact("a", "draft"), false)
	out.add(artifact("b", "sec"), false)
	out.add(artifact("a", "first"), false)
	out.add(artifact("b", "ond"), true)
	assert.Equal(t, []string{"first", "second"}, out.texts())
}

func TestAppendedChunksAreBounded(t *testing.T) {
	var out output
	half := artifact("a", strings.Repeat("x", endpoint.MaxResponseBytes/2))
	for _, appended := range []bool{false, false, true} {
		out.add(half, appended)
		require.NoError(t, out.check())
	}
	out.add(artifact("b", "x"), false)
	assert.ErrorIs(t, out.check(), endpoint.ErrRefused)
}
