package endpoint_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

func TestAStreamedTextHidesASecretHoweverItIsCut(t *testing.T) {
	e := endpoint.Endpoint{Token: endpoint.StaticToken(token)}
	text := "Clé: sk-sk-live " + token + token + " and sk-live/01"
	for size := 1; size <= len(text); size++ {
		var shown strings.Builder
		redactor := e.Redactor(t.Context())
		for start := 0; start < len(text); start += size {
			shown.WriteString(redactor.Next(text[start:min(start+size, len(text))]))
		}
		assert.Equal(t, "Clé: sk-sk-live [redacted][redacted] and ", shown.String())
		assert.Equal(t, "sk-live/01", redactor.Rest())
	}
}
