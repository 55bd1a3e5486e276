// Package terminal talks to a person: it keeps untrusted text from acting on
// their terminal, redraws a live region, and reads their answers.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// cells measures alike in every locale, as box-drawing characters need.
var cells = runewidth.Condition{StrictEmojiNeutral: true}

// Text spells out control codes and invisible characters, line ends and tabs
// aside. Its escapes are JSON's, so a line of JSON keeps its meaning.
func Text(s string) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	var b strings.Builder
	for {
		i := strings.IndexFunc(s, unsafe)
		if i < 0 {
			return b.String() + s
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		b.WriteString(s[:i])
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
		s = s[i+size:]
	}
}

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == unicode.MaxASCII
	}
	// Joiners are part of ordinary words and emoji.
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r)
}

// Line is Text on one line, so that it cannot forge the lines around it.
func Line(s string) string { return Text(strings.Join(strings.Fields(s), " ")) }

// Quote is Text with each line behind a bar, which marks it as someone else's.
func Quote(s string) string {
	return Margin + strings.ReplaceAll(strings.TrimRight(Text(s), "\n"), "\n", "\n"+Margin) + "\n"
}

// Margin starts each line of a Quote.
const Margin = "  | "

// Width counts the cells that a Line takes.
func Width(s string) int { return cells.StringWidth(s) }

// Cut shortens a Line to width cells, and marks the cut.
func Cut(s string, width int) string { return cells.Truncate(s, width, "…") }

// Pad makes a Line exactly width cells wide.
func Pad(s string, width int) string { return cells.FillRight(Cut(s, width), width) }

// Safe returns a writer that passes each write through Text.
func Safe(w io.Writer) io.Writer { return safeWriter{w} }

type safeWriter struct{ w io.Writer }

func (s safeWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(s.w, Text(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
