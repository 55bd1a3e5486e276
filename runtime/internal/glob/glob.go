// Package glob matches tools' names, the same way wherever a pattern may stand.
package glob

import (
	"path"
	"strings"
)

// Match is path.Match with no special meaning for the slash.
func Match(pattern, name string) (bool, error) {
	return path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
}
