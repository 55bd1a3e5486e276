package terminal

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"
)

// maxLineBytes is above what a Session takes as a message.
const maxLineBytes = 1 << 20

// Keyboard reads what a person types, or a script pipes, a line at a time.
type Keyboard struct {
	in    io.Reader
	lines func() <-chan string
	err   error
}

// NewKeyboard returns a Keyboard that reads until ctx ends. It reads nothing
// before it is asked to, since that would stop a job in the background.
func NewKeyboard(ctx context.Context, in io.Reader) *Keyboard {
	k := &Keyboard{in: in}
	k.lines = sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go k.read(ctx, lines)
		return lines
	})
	return k
}

func (k *Keyboard) read(ctx context.Context, lines chan<- string) {
	defer close(lines)
	scanner := bufio.NewScanner(k.in)
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		select {
		case lines <- scanner.Text():
		case <-ctx.Done():
			return
		}
	}
	k.err = scanner.Err()
}

// Lines is closed at the end of the input.
func (k *Keyboard) Lines() <-chan string { return k.lines() }

// Err says why Lines was closed, unless the input simply ended.
func (k *Keyboard) Err() error { return k.err }

// Typed reports whether a person is at the Keyboard, whose terminal shows each line.
func (k *Keyboard) Typed() bool { return Is(k.in) }

// Discard drops what a person typed ahead, which must not answer a question that
// they have not seen.
func (k *Keyboard) Discard() {
	for more := k.Typed(); more; {
		select {
		case _, more = <-k.Lines():
		case <-time.After(50 * time.Millisecond):
			return
		}
	}
}
