package terminal_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
)

func TestTextSpellsOutWhatCouldActOrHide(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\r\nc é 界 👩\u200d🎨": "a\tb\nc é 界 👩\u200d🎨",
		"\x1b[2J\a\b\r\x7f":      `\u001b[2J\u0007\u0008\u000d\u007f`,
		"\u009b\x9b":             `\u009b\ufffd`,
		"\u202e\u200b\u2028":     `\u202e\u200b\u2028`,
		"\U000e0041":             `\udb40\udc41`,
	} {
		assert.Equal(t, want, terminal.Text(text))
	}
}

func TestTextKeepsTheMeaningOfJSON(t *testing.T) {
	const text = "\x7f\u009b\u202e\U000e0041\\\u200b"
	line, err := json.Marshal(text)
	require.NoError(t, err)
	var decoded string
	require.NoError(t, json.Unmarshal([]byte(terminal.Text(string(line))), &decoded))
	assert.Equal(t, text, decoded)
}
