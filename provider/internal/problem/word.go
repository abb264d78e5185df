package problem

import (
	"regexp"
	"strings"
)

// bareWord matches a text that a shell takes as it is.
var bareWord = regexp.MustCompile(`^[\w./:@+-]+$`)

// Word makes a text one word of a POSIX shell, for a message that gives a command to paste.
func Word(text string) string {
	if bareWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
