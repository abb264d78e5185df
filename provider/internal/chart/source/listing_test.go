package source

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

const manyVersions = 100

// largeIndex returns an index with the controller's chart among four others, in several layouts.
func largeIndex(t *testing.T) map[string]string {
	entries := map[string][]any{}
	for _, name := range []string{"a", "a b", chart.Name, "y", "z"} {
		for i := range manyVersions {
			entries[name] = append(entries[name], map[string]any{
				"description": "Text that looks like an index:\nentries:\n  b:\n  - version: 9.9.9\n",
				"digest":      fmt.Sprintf("f%063d", i),
				"maintainers": []any{map[string]any{"name": "team"}},
				"urls":        []any{fmt.Sprintf("%s-%d.tgz", name, i)},
				"version":     fmt.Sprint("1.0.", i),
			})
		}
	}
	index := map[string]any{"apiVersion": "v1", "entries": entries, "generated": "2024-01-01T00:00:00Z"}
	text := func(encoded []byte, err error) string {
		require.NoError(t, err)
		return string(encoded)
	}
	helms := text(yamlv2.Marshal(index))
	return map[string]string{
		"Helm's":            helms,
		"indented lists":    text(yamlv3.Marshal(index)),
		"Windows line ends": strings.ReplaceAll(helms, "\n", "\r\n"),
		"comments":          "---\n" + strings.ReplaceAll(helms, "\n  - description:", "\n# next\n\n  -\n    description:"),
		"quoted keys":       strings.NewReplacer("\nentries:", "\n\"entries\": # all", "  "+chart.Name+":", `  "`+chart.Name+`":`).Replace(helms),
		"a second document": helms + "---\n" + helms,
		"ChartMuseum's":     helms + "serverInfo:\n  contextPath: /charts\n",
		"JSON":              text(json.Marshal(index)),
		"indented JSON":     "\n" + text(json.MarshalIndent(index, "", "\t")),
	}
}

func TestEveryVersionOfTheChartIsFoundInAnIndex(t *testing.T) {
	var want []indexEntry
	for i := range manyVersions {
		want = append(want, indexEntry{fmt.Sprint("1.0.", i), fmt.Sprintf("f%063d", i), []string{fmt.Sprintf("%s-%d.tgz", chart.Name, i)}})
	}
	for layout, text := range largeIndex(t) {
		charts, err := parseIndex(strings.NewReader(text))
		require.NoError(t, err, layout)
		assert.Equal(t, want, charts[chart.Name], layout)
	}
}

func TestOtherChartsDoNotReachTheYAMLParser(t *testing.T) {
	for layout, text := range largeIndex(t) {
		if strings.Contains(layout, "JSON") {
			continue
		}
		kept, err := dropOtherCharts(bufio.NewReader(strings.NewReader(text)))
		require.NoError(t, err, layout)
		for _, archive := range []string{"a-0.tgz", "a b-0.tgz", "y-0.tgz"} {
			assert.False(t, strings.Contains(string(kept), archive), "%s: %s is kept", layout, archive)
		}
	}
}

func TestAnIndexInAnUnusualLayoutWorks(t *testing.T) {
	entry := fmt.Sprintf("version: %s, urls: [%q]", chart.DefaultVersion, archivePath)
	ours := "  " + chart.Name + ":\n  - {" + entry + "}\n"
	for layout, text := range map[string]string{
		"an alias into another chart": "entries:\n  a:\n  - &far {" + entry + "}\n  " + chart.Name + ":\n  - *far\n",
		"a list in quotes":            "entries:\n  " + chart.Name + ":\n  - {" + entry + ", description: '\n  - version: 0.0.1\n  '}\n",
		"flow style":                  "{entries: {" + chart.Name + ": [{" + entry + "}]}}",
		"another chart in flow style": "entries:\n  a: [\n  {version: 1.0.0}\n  ]\n" + ours,
		"a BOM":                       "\ufeffentries:\n  a: []\n" + ours,
		"only a renamed fork":         "entries:\n  fork:\n  - {" + entry + "}\nserverInfo:\n  contextPath: /charts\n",
	} {
		t.Run(layout, func(t *testing.T) {
			s, source := newRepository(t)
			s.files[indexPath] = []byte(text)
			mustLoad(t, source)
			assert.Equal(t, 2, s.requestCount(), "the index and the archive, once each")
		})
	}
}

func TestTheLastOfSeveralChartsIsNotTakenForAFork(t *testing.T) {
	s, source := newRepository(t)
	s.files[indexPath] = fmt.Appendf(nil, "entries:\n  a:\n  - version: 1.0.0\n  b:\n  - {version: %s, urls: [%q]}\n", chart.DefaultVersion, archivePath)
	assertRefused(t, source, repositoryInput, "has no chart named")
}

func TestAnOversizedIndexIsRefusedWithoutARetry(t *testing.T) {
	s, source := newRepository(t)
	s.files[indexPath] = make([]byte, maxDownloadBytes+1)
	assertRefused(t, source, repositoryInput, "32 MiB, the limit")
	assert.Equal(t, 1, s.requestCount())
}
