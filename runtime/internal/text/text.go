// Package text cuts, mends and encodes text for journals and models.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Valid replaces invalid UTF-8, which JSON would otherwise change on the way
// into the journal, so that replay would differ from what ran.
func Valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Blank reports whether s holds nothing but white space.
func Blank(s string) bool { return strings.TrimSpace(s) == "" }

// Head returns the longest start of s that fits in limit bytes.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// HeadAndTail fits s in limit bytes by replacing its middle with a notice. A
// limit too small for the notice gives the notice alone.
func HeadAndTail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	const notice = "\n[... %d of %d bytes cut ...]\n"
	room := max(0, limit-len(fmt.Sprintf(notice, len(s), len(s))))
	head := Head(s, room/2)
	tail := s[len(s)-(room-len(head)):]
	for tail != "" && !utf8.RuneStart(tail[0]) {
		tail = tail[1:]
	}
	return head + fmt.Sprintf(notice, len(s)-len(head)-len(tail), len(s)) + tail
}
