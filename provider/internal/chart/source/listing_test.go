package source

import (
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

// manyVersions is enough for each chart of largeIndex to span several pieces.
const manyVersions = 600

// largeIndex returns an index with the controller's chart between two others, in several layouts.
func largeIndex(t *testing.T) map[string]string {
	entries := map[string][]any{}
	for _, name := range []string{"a", chart.Name, "z"} {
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
		"JSON":              text(json.Marshal(index)),
		"indented JSON":     "\n" + text(json.MarshalIndent(index, "", "\t")),
	}
}

func TestAnIndexInPiecesIsTheWholeIndex(t *testing.T) {
	for layout, text := range largeIndex(t) {
		whole, pieces := listing{}, listing{}
		require.NoError(t, whole.parseWhole([]byte(text)), layout)
		require.NoError(t, pieces.parseInPieces(strings.NewReader(text)), layout)
		assert.Len(t, pieces, 3, layout)
		assert.Len(t, pieces[chart.Name], manyVersions, layout)
		assert.Equal(t, whole[chart.Name], pieces[chart.Name], layout)
		assert.Empty(t, pieces["z"], "%s: another chart's versions are kept", layout)
	}
}

func TestAnIndexIsParsedBeforeItsEnd(t *testing.T) {
	for layout, text := range largeIndex(t) {
		// A parser that needs the whole text finds nothing in one that has a fault.
		found, fault := listing{}, len(text)/3
		require.Error(t, found.parseInPieces(strings.NewReader(text[:fault]+"\x00"+text[fault:])), layout)
		assert.NotEmpty(t, found["a"], layout)
	}
}

func TestAnIndexThatCannotBeCutStillWorks(t *testing.T) {
	entry := fmt.Sprintf("version: %s, urls: [%q]", chart.DefaultVersion, archivePath)
	filler := strings.Repeat("  - version: 0.0.1\n", pieceBytes/10)
	for layout, text := range map[string]string{
		"a far alias":      "entries:\n  a:\n  - &far {" + entry + "}\n" + filler + "  " + chart.Name + ":\n  - *far\n",
		"a list in quotes": "entries:\n  " + chart.Name + ":\n  - {" + entry + ", description: '\n" + filler + "  '}\n",
		"flow style":       "{entries: {" + chart.Name + ": [{" + entry + "}]}}",
	} {
		t.Run(layout, func(t *testing.T) {
			require.Error(t, listing{}.parseInPieces(strings.NewReader(text)))
			s, source := newRepository(t)
			s.files[indexPath] = []byte(text)
			mustLoad(t, source)
		})
	}
}

func TestAnOversizedIndexIsRefusedAtItsFirstDownload(t *testing.T) {
	s, source := newRepository(t)
	s.files[indexPath] = make([]byte, maxDownloadBytes+1)
	assertRefused(t, source, repositoryInput, "32 MiB, the limit")
	assert.Equal(t, 1, s.requestCount())
}
