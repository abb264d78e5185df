package source

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch/jsonstream"
)

// This file parses a repository's index. An index can have tens of MB, and the YAML parser takes
// about 17 times the size of its input, so the other charts are dropped while the index arrives.
// Helm's repo package parses the whole text, and links a WebAssembly runtime.

// indexEntry is one version of a chart in an index.
type indexEntry struct {
	Version, Digest string
	URLs            []string
}

// A listing has the entries of an index by the chart's name. It is complete only for the
// controller's chart, and for a chart that is alone in its index.
type listing map[string][]indexEntry

var (
	jsonStart   = regexp.MustCompile(`^\s*\{\s*"`)
	entriesLine = regexp.MustCompile(`^["']?entries["']?:\s*(#.*\s*)?$`)
	// keyLine captures the indentation and the key of a line that starts with a key.
	keyLine = regexp.MustCompile(`^( *)["']?([^\s"'#{\[-][^"':]*)["']?:`)
	anchor  = regexp.MustCompile(`[\s,\[]&\w`)
)

// parseIndex reads an index in YAML or JSON. The listing is nil if the text has no key "entries".
func parseIndex(body io.Reader) (listing, error) {
	text := bufio.NewReader(body)
	// If Peek fails, so does the next read.
	if start, _ := text.Peek(text.Size()); jsonStart.Match(start) {
		return parseJSONIndex(json.NewDecoder(text))
	}
	kept, err := dropOtherCharts(text)
	if err != nil {
		return nil, err
	}
	var index struct{ Entries listing }
	err = yaml.Unmarshal(kept, &index)
	return index.Entries, err
}

func parseJSONIndex(d *json.Decoder) (charts listing, err error) {
	err = jsonstream.Fields(d, func(key string) error {
		if !strings.EqualFold(key, "entries") {
			return jsonstream.Skip(d)
		}
		charts = listing{}
		return jsonstream.Fields(d, func(name string) error {
			return jsonstream.Items(d, func(entry *indexEntry) { charts[name] = append(charts[name], *entry) })
		})
	})
	return charts, err
}

// dropOtherCharts returns a YAML index in which charts other than the controller's are replaced by
// an empty placeholder. It finds the charts by their indentation:
//
//	entries:
//	  a-chart:
//	  - version: 1.0.0
//
// An index in another layout is returned whole. The last chart is kept, since it may be the only
// one. So is a chart with a YAML anchor, since the controller's chart may have an alias of it.
func dropOtherCharts(text *bufio.Reader) (kept []byte, err error) {
	var inEntries, inOtherChart bool
	var chartIndent string
	// chartStart is where the current chart begins in kept.
	var chartStart int
	for err == nil {
		var line string
		line, err = text.ReadString('\n')
		switch key := keyLine.FindStringSubmatch(line); {
		case key == nil:
		case key[1] == "":
			inEntries, inOtherChart = entriesLine.MatchString(line), false
		case inEntries && (chartIndent == "" || key[1] == chartIndent):
			if inOtherChart && !anchor.Match(kept[chartStart:]) {
				kept = append(kept[:chartStart], chartIndent+"(dropped):\n"...)
			}
			chartIndent, chartStart, inOtherChart = key[1], len(kept), strings.TrimSpace(key[2]) != chart.Name
		}
		kept = append(kept, line...)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return kept, nil
}
