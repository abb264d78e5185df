package values

import (
	"errors"
	"strings"
)

// rewordings covers every message of the parser that quotes the text, and the common obscure ones.
var rewordings = []struct{ fault, reason string }{
	{"unknown anchor", "an alias has no anchor; if a value starts with *, put it in quotes"},
	{"contains itself", "an anchor contains an alias of itself; write the value out"},
	{"invalid map key", "a map or list is used as a key; if a value starts with {{, put it in quotes"},
	{"cannot decode", "a value does not fit its !! tag; remove the tag"},
	{"cannot unmarshal", "expected a map of `key: value` lines; check for a missing space after a colon"},
	{"cannot start any token", "a tab or a reserved character starts a key or value; indent with spaces, and put the value in quotes"},
	{"unexpected end of stream", "a quote is never closed"},
	{"did not find expected key", "did not find the expected key; check the indentation and the quotes from here on"},
	{"mapping values are not allowed", "a colon is out of place; check the indentation, or put the value in quotes"},
	{"UTF-8", "the text is not valid UTF-8; save the file as UTF-8"},
}

// describe rewords an error of the parser for the file's author, and keeps the line number if there is one.
func describe(fault error) error {
	message := strings.TrimPrefix(strings.TrimPrefix(fault.Error(), "yaml: "), "unmarshal errors:\n  ")
	line := ""
	if strings.HasPrefix(message, "line ") {
		line = message[:strings.Index(message, ":")] + ": "
	}
	for _, r := range rewordings {
		if strings.Contains(message, r.fault) {
			return errors.New(line + r.reason)
		}
	}
	return errors.New(message)
}
