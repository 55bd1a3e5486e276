package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Is reports whether a stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Screen is an output stream. What is written to it is made safe and stays, and
// what is drawn on it is replaced by whatever comes next. It is safe for
// concurrent use.
type Screen struct {
	out io.Writer

	mu sync.Mutex
	// drawn counts the lines of the frame above the cursor.
	drawn int
}

// NewScreen returns a Screen on a stream, which need not be a terminal.
func NewScreen(out io.Writer) *Screen { return &Screen{out: out} }

// Live reports whether the Screen can be drawn on.
func (s *Screen) Live() bool { return Is(s.out) && os.Getenv("TERM") != "dumb" }

// Colour reports whether colours are wanted.
func (s *Screen) Colour() bool { return s.Live() && os.Getenv("NO_COLOR") == "" }

// Size returns the terminal's columns and rows, or zeros if there is no terminal.
func (s *Screen) Size() (width, height int) {
	if !Is(s.out) {
		return 0, 0
	}
	width, height, _ = term.GetSize(int(s.out.(*os.File).Fd())) // One that has no size gets the usual.
	return cmp.Or(max(width, 0), 80), cmp.Or(max(height, 0), 24)
}

// Write erases the frame, and writes p as Text.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn > 0 {
		fmt.Fprint(s.out, s.rewind(), eraseBelow)
	}
	return Safe(s.out).Write(p)
}

const (
	eraseLine  = "\x1b[2K"
	eraseBelow = "\x1b[J"
	// A line that wrapped would spoil the count of lines.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// Draw replaces the frame on a Live screen. The lines must be safe, and fewer
// than the terminal has rows.
func (s *Screen) Draw(lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var frame strings.Builder
	frame.WriteString(s.rewind() + wrapOff)
	for _, line := range lines {
		frame.WriteString(eraseLine + line + "\n")
	}
	fmt.Fprint(s.out, frame.String(), eraseBelow, wrapOn)
	s.drawn = len(lines)
}

// Keep leaves the frame where it is for good.
func (s *Screen) Keep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drawn = 0
}

func (s *Screen) rewind() string {
	if s.drawn == 0 {
		return ""
	}
	defer func() { s.drawn = 0 }()
	return fmt.Sprintf("\r\x1b[%dA", s.drawn)
}
