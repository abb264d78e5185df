package values

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const cleanFile = `# Production
replicaCount: 3
defaultTags:
  account: 123456789012
  team: Zürich
note: |
  two
  lines
podSecurityContext:
  fsGroup: null
tolerations:
  - key: a
`

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed, err := ParseFile("values.yaml", []byte(text))
	require.NoError(t, err)
	return parsed
}

func TestIntegersStayExactAndNullsStay(t *testing.T) {
	assert.Equal(t, map[string]any{
		"replicaCount":       int64(3),
		"defaultTags":        map[string]any{"account": int64(123456789012), "team": "Zürich"},
		"note":               "two\nlines\n",
		"podSecurityContext": map[string]any{"fsGroup": nil},
		"tolerations":        []any{map[string]any{"key": "a"}},
	}, parse(t, cleanFile))
	assert.Equal(t, map[string]any{"a": int64(9007199254740993), "b": "012345678901", "c": 0.5},
		parse(t, "a: 9007199254740993\nb: '012345678901'\nc: 0.5\n"))
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	crlf := strings.ReplaceAll(cleanFile, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"CRLF":               crlf,
		"BOM":                "\ufeff" + cleanFile,
		"BOM and separator":  "\ufeff---\r\n" + crlf,
		"UTF-16 LE":          utf16(unicode.LittleEndian),
		"UTF-16 BE":          utf16(unicode.BigEndian),
		"leading separator":  "---\n" + cleanFile,
		"trailing separator": cleanFile + "---\n",
		"no final newline":   strings.TrimSpace(cleanFile),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, parse(t, cleanFile), parse(t, text)) })
	}
}

func TestFilesWithoutValuesAreEmptyMaps(t *testing.T) {
	for _, text := range []string{"", "\n", "\ufeff", "\xff\xfe", "# nothing\n", "---\n", "null", "{}"} {
		assert.Equal(t, map[string]any{}, parse(t, text), "%q", text)
	}
}

func TestDocumentsMergeInOrder(t *testing.T) {
	assert.Equal(t, parse(t, "a: {x: 1, z: 3}\nb: [2]"), parse(t, "a: {x: 1, z: 2}\nb: [1]\n---\na: {z: 3}\nb: [2]\n"))
}

func TestScalarsAndKeysMeanWhatTheyDoInHelm(t *testing.T) {
	const text = `
bools: [yes, No, on, OFF, y, "yes"]
numbers: [0420, 0x1F, 1_000, 1e3, 1.10, -0.5]
texts: [2024-01-02, 1:30, v1.2, "null", !!binary aGk=]
keys: {1: a, true: b, 1.5: c}
twice: 1
twice: 2
base: &base {a: 1}
derived: {<<: *base, b: ~}
`
	helm, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	ours, err := yaml.Marshal(parse(t, text))
	require.NoError(t, err)
	assert.YAMLEq(t, string(helm), string(ours))
}

func TestBrokenFileGivesNameAndFaultButNoContent(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"first line":      {"a: hunter2: x\nb: 1\n", "colon"},
		"tab":             {"a:\n\tb: hunter2\nc: 1\n", "line 2: .*indent with spaces"},
		"indentation":     {"a:\n    b: 1\n  c: hunter2\nd: 1\n", "line 2: .*indentation"},
		"open quote":      {"a: 1\nb: \"hunter2\nc: 1\nd: 1\n", "never closed"},
		"missing colon":   {"a: 1\nhunter2\n\nc: 1\n", "line .*':'"},
		"missing comma":   {"{\n\"a\": 1,\n\"b\": \"hunter2\"\n\"c\": 1\n}\n", "line 3: .*','"},
		"leading star":    {"a: 1\nb: *hunter2\nc: 1\n", "starts with \\*, put it in quotes"},
		"template":        {"a: 1\nb: {{ hunter2 }}\nc: 1\n", "starts with {{, put it in quotes"},
		"wrong tag":       {"a: 1\nb: !!int hunter2\n", "tag"},
		"self reference":  {"a: &hunter2 [*hunter2]\n", "itself"},
		"not a map":       {"# list\n- hunter2\n", "line 2: .*key: value"},
		"second document": {"a: 1\n---\nhunter2\n", "line 3: .*key: value"},
		"Windows-1252":    {"a: 1\nb: hunter2\xfcx\nc: 1\n", "save the file as UTF-8"},
		"Markdown fence":  {"```yaml\na: hunter2\n```\n", "reserved character"},
		"infinity":        {"a: hunter2\nb: .inf\n", "quotes"},
		"null key":        {"a: 1\nnull: hunter2\n", "quotes"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := ParseFile("prod.yaml", []byte(c.text))
			require.Error(t, err)
			assert.Regexp(t, "^prod.yaml, .*"+c.want, err.Error())
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestLongNumbersThatWouldChangeAreRefused(t *testing.T) {
	for text, line := range map[string]int{
		"a: hunter2\n---\naccount: 012345678901\n":  3,
		"a: hunter2\nb: 123456789012345678901234\n": 2,
		"012345678901: hunter2\n":                   1,
	} {
		_, err := ParseFile("prod.yaml", []byte(text))
		assert.EqualError(t, err, fmt.Sprintf(
			"prod.yaml has a long number on line %d that would lose a leading zero or not stay exact; put it in quotes", line))
	}
}

func TestAliasBombsAreRefused(t *testing.T) {
	nested := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		nested += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	long := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 90) + "]\n"
	_, err := ParseFile("values.yaml", []byte(nested))
	assert.ErrorContains(t, err, "more than 50000 values")
	_, err = ParseFile("values.yaml", []byte(long))
	assert.ErrorContains(t, err, "more than 2 MiB")
}

func TestFilesOverTheLimitsAreRefused(t *testing.T) {
	_, err := ParseFile("big.yaml", make([]byte, MaxBytes+1))
	require.ErrorContains(t, err, "big.yaml is larger than 2 MiB")
}

func FuzzParseFile(f *testing.F) {
	for _, seed := range []string{cleanFile, "a: &a {b: 1}\nc: {<<: *a}\n---\nd: [1", "\xff\xfea\x00:\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := ParseFile("f.yaml", data)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f.yaml"), err)
			return
		}
		_, err = json.Marshal(parsed)
		require.NoError(t, err)
	})
}
