package problem

import (
	"regexp"
	"strings"
)

// bareWord matches a text that a shell takes as it is.
var bareWord = regexp.MustCompile(`^[\w./:@+-]+$`)

// ShellQuote quotes text, if necessary, so that a POSIX shell takes it as one argument. It is for messages that give a
// command to paste.
func ShellQuote(text string) string {
	if bareWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
