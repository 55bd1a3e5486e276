package command

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
)

// maxTextBytes is what a Session's schema takes as an input or a message.
const maxTextBytes = 512 << 10

// text returns the first argument or, for "-", stdin. With no argument it reads a
// piped stdin if that is free. Text that is blank comes back empty.
func (a *app) text(args []string, stdinFree bool) (string, error) {
	var text string
	switch {
	case len(args) > 0 && args[0] != source.Stdin:
		text = strings.ToValidUTF8(args[0], "\uFFFD")
	case len(args) > 0 && !stdinFree:
		return "", errors.New("stdin is taken by -f - or -i; give the input as an argument")
	case len(args) > 0 || stdinFree && !terminal.Is(a.raw.In):
		data, err := io.ReadAll(io.LimitReader(transform.NewReader(a.raw.In, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxTextBytes+1))
		if err != nil {
			return "", fmt.Errorf("read stdin: %w", err)
		}
		text = string(data)
	}
	if len(text) > maxTextBytes {
		return "", fmt.Errorf("the text is longer than %d KiB; shorten it, or give the agents a tool that reads it", maxTextBytes>>10)
	}
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	return text, nil
}
