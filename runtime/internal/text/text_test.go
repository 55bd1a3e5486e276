package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/internal/text"
)

func TestCutsFitAndSplitNoCharacter(t *testing.T) {
	const notice = 32
	whole := strings.Repeat("aé語🙂", 20)
	for limit := range len(whole) {
		head, ends := text.Head(whole, limit), text.HeadAndTail(whole, limit)
		assert.True(t, utf8.ValidString(head) && utf8.ValidString(ends), "limit %d", limit)
		assert.True(t, len(head) <= limit && len(head) > limit-utf8.UTFMax, "limit %d", limit)
		assert.LessOrEqual(t, len(ends), max(limit, notice))
		assert.Contains(t, ends, "of 200 bytes cut")
	}
	assert.Equal(t, whole, text.Head(whole, len(whole)))
	assert.Equal(t, whole, text.HeadAndTail(whole, len(whole)))
}
