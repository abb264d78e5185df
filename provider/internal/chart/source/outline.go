package source

import (
	"regexp"
	"strings"
)

var entriesKey = regexp.MustCompile(`^["']?entries["']?:\s*(#.*)?$`)

// An outline follows the lines of an index in YAML's block style, by their indentation alone:
//
//	entries:
//	  a-chart:
//	  - version: 1.0.0
//
// In any other layout it finds no version.
type outline struct {
	// entered says that the key entries has been seen, and left that something else has followed it.
	entered, left bool
	// chartLine names the present chart.
	chartLine string
	// chartIndent is that of each chart's name, and versionIndent that of this chart's versions. Zero is not yet known.
	chartIndent, versionIndent int
}

// startsVersion takes the next line, and reports whether it is the first of one of a chart's versions.
func (o *outline) startsVersion(line string) bool {
	text := strings.TrimSpace(line)
	indent := len(line) - len(strings.TrimLeft(line, " "))
	isItem := text == "-" || strings.HasPrefix(text, "- ")
	switch {
	case text == "" || strings.HasPrefix(text, "#") || o.left:
	case !o.entered:
		o.entered = indent == 0 && entriesKey.MatchString(text)
	case indent == 0:
		o.left = true
	case o.chartIndent == 0 || indent == o.chartIndent && !isItem:
		o.chartLine, o.chartIndent, o.versionIndent = line, indent, 0
	case isItem && (o.versionIndent == 0 || indent == o.versionIndent):
		o.versionIndent = indent
		return true
	}
	return false
}

// heading returns the lines that make an index of the text from the present version on.
func (o *outline) heading() string { return "entries:\n" + o.chartLine }
