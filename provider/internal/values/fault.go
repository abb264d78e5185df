package values

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strings"
)

var (
	parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	noBreakSpace = regexp.MustCompile(`^[^#]*:\x{A0}|^[ -]*\x{A0}`)
)

// describe words a decoding fault for the file's author.
func describe(text []byte, fault error) error {
	number := lineOf(text, fault)
	lines := bytes.SplitN(text, []byte("\n"), number+1)
	// Text pasted from a web page brings these along. The parser may trip only on the next line.
	for i := number - 1; i >= max(number-2, 0); i-- {
		switch {
		case bytes.HasPrefix(lines[i], []byte("```")):
			return fmt.Errorf("line %d: a Markdown fence is not YAML; remove it", i+1)
		case noBreakSpace.Match(lines[i]):
			return fmt.Errorf("line %d: a no-break space stands where YAML needs a plain one; retype it", i+1)
		}
	}
	return fmt.Errorf("line %d: %s", number, explain(fault))
}

// lineOf finds the first line by which text fails as it does in full. The parser gives no line
// for many faults, and a neighbouring one for others.
func lineOf(text []byte, fault error) int {
	identify := error.Error
	if message := fault.Error(); strings.HasSuffix(message, "unexpected end of stream") ||
		strings.HasSuffix(message, "could not find expected ':'") {
		// These are noticed some way past their cause, so the parser's line must not count.
		identify = withoutLine
	}
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := decode(text[:ends[i]])
		return err != nil && identify(err) == identify(fault)
	})
}

func withoutLine(err error) string { return parserPrefix.ReplaceAllString(err.Error(), "") }

// rewordings covers every message of the parser that quotes the text, and the common obscure ones.
var rewordings = []struct{ prefix, reason string }{
	{"unknown anchor", "an alias has no anchor; if the value starts with *, put it in quotes"},
	{"anchor ", "an anchor contains an alias of itself; write the value out"},
	{"invalid map key", "a map or list is used as a key; if the value starts with {{, put it in quotes"},
	{"cannot decode", "a value does not fit its !! tag; remove the tag"},
	{"unmarshal errors", "a value has an unexpected type"},
	{"document contains excessive aliasing", errAliases.Error()},
	{"found character that cannot start any token", "a tab or a reserved character starts a key or value; " +
		"indent with spaces, and put the value in quotes"},
	{"found unexpected end of stream", "a quote is never closed"},
	{"did not find expected key", "did not find the expected key; check the indentation and the quotes"},
	{"mapping values are not allowed", "a colon is out of place; check the indentation, or put the value in quotes"},
	{"control characters", "there is a control character; remove it, and save the file as UTF-8"},
}

func explain(fault error) string {
	message := withoutLine(fault)
	for _, r := range rewordings {
		if strings.HasPrefix(message, r.prefix) {
			return r.reason
		}
	}
	if strings.Contains(message, "UTF-8") || strings.Contains(message, "Unicode character") {
		return "the text is not valid UTF-8; save the file as UTF-8"
	}
	return message
}
